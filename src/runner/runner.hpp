#pragma once

#include "config/settings.hpp"

namespace etesian {

/// The runner process, which owns every process that runs users' code. Descriptor 3 leads to the engine.
///
/// With a `folder` it outlives the engine: it keeps a journal there, and takes the next engine's call on descriptor 4.
/// Without one it ends its jobs when the engine goes.
///
/// From the engine: start {id, log, echo, mask, transient, kill_at, confirm, and bash, or trigger, or python with
/// limit, warm, line, joins}; renew {id, kill_at}; stop {id, shuts_down}; reply {id, number, message, mask}; ack {id}.
/// To it: hello {jobs}; started {id, pid, began}; request {id, message}; output {id, text}; ended {id, result}.
/// `kill_at` is in seconds on the monotonic clock.
int run_runner(const Settings& settings, const std::optional<Path>& folder);

}  // namespace etesian
