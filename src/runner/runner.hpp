#pragma once

#include "config/settings.hpp"

namespace etesian {

/// The runner process, which owns every process that runs users' code. Descriptor 3 leads to the engine, and
/// carries RunnerMessages.
///
/// With a `folder` it outlives the engine: it keeps a journal there, and listens for the next engine on descriptor 4.
/// Without one it ends its jobs when the engine goes.
int run_runner(const Settings& settings, const std::optional<Path>& folder);

}  // namespace etesian
