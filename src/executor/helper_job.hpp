#pragma once

#include "loader/toolkit.hpp"

// Python jobs that belong to no run. Nothing is stored about one, so whoever needs its answer asks again after a crash.
namespace etesian {

/// Gives the job's `done` message, or why there is none: it raised, crashed or passed `[core] dagbag_import_timeout`.
/// If the job has `echo`, what it prints goes to our standard output.
void run_helper_job(Loader& loader, Runners& runners, const Json& job, std::function<void(const Result<Json>&)> then);

/// The same for a command, which waits.
[[nodiscard]] Result<Json> run_helper_job(Toolkit& toolkit, const Json& job);

}  // namespace etesian
