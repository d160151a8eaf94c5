#pragma once

#include "config/settings.hpp"
#include "store/store.hpp"

namespace etesian {

/// Opens the home's database, making the home first if need be.
[[nodiscard]] Store open_store(const Settings& settings, Sees sees);

}  // namespace etesian
