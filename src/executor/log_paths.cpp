#include "executor/log_paths.hpp"

#include <sys/stat.h>

#include "base/text.hpp"
#include "config/log_names.hpp"
#include "config/shared_home.hpp"

namespace etesian {
namespace {

/// One name in a path, whatever the id holds and however long it is.
std::string segment(std::string_view label, const std::string& id) {
  std::string name = fmt::format("{}=", label);
  append_id(name, id);
  return name;
}

/// Airflow names its logs as we do, so beside it ours go in a folder of their own. Once made, that stays in use.
Path own_log_folder(const Settings& settings) {
  const Path base = settings.path("logging", "base_log_folder");
  std::error_code absent;
  return exists(base / "etesian", absent) || is_shared_with_airflow(settings) ? base / "etesian" : base;
}

Path run_part(const RunKey& run) { return Path(segment("dag_id", run.dag_id)) / segment("run_id", run.run_id); }

Path task_part(const TaskInstance& task, int try_number) {
  Path folder = run_part({task.dag_id, task.run_id}) / segment("task_id", task.task_id);
  if (task.map_index >= 0) folder /= fmt::format("map_index={}", task.map_index);
  return folder / fmt::format("attempt={}.log", try_number);
}

Path call_part(const Call& call) {
  Path folder = run_part({call.dag_id, call.run_id});
  if (call.task_id) folder /= segment("task_id", *call.task_id);
  return folder / fmt::format("callback={}.log", call.id);
}

Path find_log(const Settings& settings, const Path& part, Instant written_since) {
  const Path own = own_log_folder(settings) / part, earlier = settings.path("logging", "base_log_folder") / part;
  struct stat status {};
  if (stat(own.c_str(), &status) == 0 || stat(earlier.c_str(), &status) != 0) return own;
  return Instant(std::chrono::seconds(status.st_mtim.tv_sec + 1)) >= written_since ? earlier : own;
}

}  // namespace

Path run_log_folder(const Settings& settings, const RunKey& run) { return own_log_folder(settings) / run_part(run); }

Path task_log(const Settings& settings, const TaskInstance& task, int try_number) {
  return own_log_folder(settings) / task_part(task, try_number);
}

Path call_log(const Settings& settings, const Call& call) { return own_log_folder(settings) / call_part(call); }

Path find_task_log(const Settings& settings, const TaskInstance& task, int try_number) {
  // A try that has yet to write anything must not be shown what Airflow wrote under the same name.
  Instant since = Instant::min();
  if (try_number > task.try_number) since = Instant::max();
  if (try_number == task.try_number && task.attempt_id) since = task.start_date.value_or(since);
  return find_log(settings, task_part(task, try_number), since);
}

Path find_call_log(const Settings& settings, const Call& call) {
  return find_log(settings, call_part(call), Instant::min());
}

}  // namespace etesian
