#pragma once

#include "loader/toolkit.hpp"

// Python jobs that belong to no run. Nothing is stored about one, so whoever needs its answer asks again after a crash.
namespace etesian {

/// Gives the job's result, or why there is none: it raised, crashed or passed `[core] dagbag_import_timeout`.
/// What listeners print when they are told of events goes to our standard output.
void run_helper_job(Loader& loader, Runners& runners, JobPayload payload,
                    std::function<void(const Result<JobResult>&)> then);

/// The same for a command, which waits.
[[nodiscard]] Result<JobResult> run_helper_job(Toolkit& toolkit, JobPayload payload);

}  // namespace etesian
