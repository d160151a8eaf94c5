#pragma once

#include "ops/workspace.hpp"

namespace etesian {

/// Checks an answer's input against the question's form, and gives it with the defaults of the fields left out. Throws
/// a Failure that names the field, so that a slip is not found only when the task goes on and fails.
[[nodiscard]] std::string checked_input(Workspace& workspace, const Approval& approval, const std::string& input);

}  // namespace etesian
