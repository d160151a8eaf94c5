#include "executor/log_paths.hpp"

#include "base/text.hpp"
#include "config/log_names.hpp"

namespace etesian {
namespace {

/// One name in a path, whatever the id holds and however long it is.
std::string segment(std::string_view label, const std::string& id) {
  std::string name = fmt::format("{}=", label);
  append_id(name, id);
  return name;
}

}  // namespace

Path run_log_folder(const Settings& settings, const RunKey& run) {
  return settings.path("logging", "base_log_folder") / segment("dag_id", run.dag_id) / segment("run_id", run.run_id);
}

Path task_log(const Settings& settings, const TaskInstance& task, int try_number) {
  const std::optional<std::string> name =
      log_name(settings.text("logging", "log_filename_template"),
               {task.dag_id, task.run_id, task.task_id, task.map_index, try_number});
  if (!name)
    throw Failure("etesian does not support this [logging] log_filename_template", "see 'etesian config lint'");
  return settings.path("logging", "base_log_folder") / *name;
}

Path call_log(const Settings& settings, const Call& call) {
  Path folder = run_log_folder(settings, {call.dag_id, call.run_id});
  if (call.task_id) folder /= segment("task_id", *call.task_id);
  return folder / fmt::format("callback={}.log", call.id);
}

}  // namespace etesian
