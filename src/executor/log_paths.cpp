#include "executor/log_paths.hpp"

#include <sys/stat.h>

#include "base/text.hpp"
#include "config/known_settings.hpp"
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

Path task_part(std::string_view pattern, const TaskInstance& task, int try_number) {
  const std::optional<std::string> name =
      log_name(pattern, {task.dag_id, task.run_id, task.task_id, task.map_index, try_number});
  if (!name)
    throw Failure("etesian does not support this [logging] log_filename_template", "see 'etesian config lint'");
  return *name;
}

Path callback_part(const Callback& callback) {
  Path folder = run_part({callback.dag_id, callback.run_id});
  if (callback.task_id) folder /= segment("task_id", *callback.task_id);
  return folder / fmt::format("callback={}.log", callback.id);
}

Path find_log(const Settings& settings, const Path& part, Instant written_since) {
  Path own = own_log_folder(settings) / part;
  const Path earlier = settings.path("logging", "base_log_folder") / part;
  struct stat status {};
  if (stat(own.c_str(), &status) == 0 || stat(earlier.c_str(), &status) != 0) return own;
  return Instant(std::chrono::seconds(status.st_mtim.tv_sec + 1)) >= written_since ? earlier : own;
}

}  // namespace

Path run_log_folder(const Settings& settings, const RunKey& run) { return own_log_folder(settings) / run_part(run); }

Path task_log(const Settings& settings, const TaskInstance& task, int try_number) {
  return own_log_folder(settings) / task_part(settings.text("logging", "log_filename_template"), task, try_number);
}

Path callback_log(const Settings& settings, const Callback& callback) {
  return own_log_folder(settings) / callback_part(callback);
}

Path find_task_log(const Settings& settings, const TaskInstance& task, int try_number) {
  // A try that has yet to write anything must not be shown what Airflow wrote under the same name.
  Instant since = Instant::min();
  if (try_number > task.try_number) since = Instant::max();
  if (try_number == task.try_number && task.attempt_id) since = task.start_date.value_or(since);
  const auto named_by = [&](std::string_view pattern) {
    return find_log(settings, task_part(pattern, task, try_number), since);
  };
  Path chosen = named_by(settings.text("logging", "log_filename_template"));
  if (std::error_code absent; exists(chosen, absent)) return chosen;
  // It may have been written before the template was set.
  const Path usual = named_by(find_known_setting({"logging", "log_filename_template"})->fallback);
  std::error_code missing;
  return exists(usual, missing) ? usual : chosen;
}

Path find_callback_log(const Settings& settings, const Callback& callback) {
  return find_log(settings, callback_part(callback), Instant::min());
}

}  // namespace etesian
