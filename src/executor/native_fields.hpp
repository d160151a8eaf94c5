#pragma once

#include "executor/native.hpp"

namespace etesian {

/// A native task's rendered template fields, under the names that its Python operator has for them.
[[nodiscard]] Json fields_of(const NativePlan& plan);

}  // namespace etesian
