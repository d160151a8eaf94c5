#pragma once

#include "config/settings.hpp"
#include "core/records.hpp"

namespace etesian {

/// Logs are laid out as Airflow's are: dag_id=D/run_id=R/task_id=T/attempt=N.log.
[[nodiscard]] Path run_log_folder(const Settings& settings, const RunKey& run);
[[nodiscard]] Path task_log(const Settings& settings, const TaskInstance& task, int try_number);
/// Every try of a callback appends to one file.
[[nodiscard]] Path call_log(const Settings& settings, const Call& call);

}  // namespace etesian
