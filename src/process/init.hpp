#pragma once

#include "config/settings.hpp"

namespace etesian {

/// Does nothing, and returns false, unless this is process 1 of a container. Then it forks, and returns true in the
/// child, whose exit will end every process. The parent passes signals on, reaps orphans, and exits as the child does.
///
/// Call it before starting any thread.
bool fork_under_init(const Settings& settings);

}  // namespace etesian
