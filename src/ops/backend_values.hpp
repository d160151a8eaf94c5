#pragma once

#include "ops/workspace.hpp"

namespace etesian {

/// What `[secrets] backend` has for a "variable" (its text) or a "connection" (its JSON form). Null if it has nothing,
/// or there is no backend. Throws a Failure if the backend cannot be set up.
[[nodiscard]] Json look_in_backend(Workspace& workspace, std::string_view kind, const std::string& key);

}  // namespace etesian
