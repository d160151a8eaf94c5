#pragma once

#include "config/settings.hpp"
#include "core/records.hpp"

namespace etesian {

/// dag_id=D/run_id=R, which has the logs of callbacks, and by default those of tasks.
[[nodiscard]] Path run_log_folder(const Settings& settings, const RunKey& run);
/// Where `[logging] log_filename_template` puts it.
[[nodiscard]] Path task_log(const Settings& settings, const TaskInstance& task, int try_number);
/// Every try of a callback appends to one file.
[[nodiscard]] Path callback_log(const Settings& settings, const Callback& callback);

// Those above are where a log is written. These are for reading, and also find one that was written before the home
// was shared with Airflow, or by Airflow for a run that has been imported.
[[nodiscard]] Path find_task_log(const Settings& settings, const TaskInstance& task, int try_number);
[[nodiscard]] Path find_callback_log(const Settings& settings, const Callback& callback);

}  // namespace etesian
