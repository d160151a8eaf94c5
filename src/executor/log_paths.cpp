#include "executor/log_paths.hpp"

#include "base/text.hpp"

namespace etesian {
namespace {

/// One name in a path, whatever the id holds and however long it is.
std::string segment(std::string_view label, const std::string& id) {
  std::string name = fmt::format("{}={}", label, id);
  constexpr size_t longest_name = 255;
  if (name.size() <= longest_name && id.find('/') == std::string::npos) return name;
  return fmt::format("{}={}", label, digest(id));
}

}  // namespace

Path run_log_folder(const Settings& settings, const RunKey& run) {
  return settings.path("logging", "base_log_folder") / segment("dag_id", run.dag_id) / segment("run_id", run.run_id);
}

Path task_log(const Settings& settings, const TaskInstance& task, int try_number) {
  Path folder = run_log_folder(settings, {task.dag_id, task.run_id}) / segment("task_id", task.task_id);
  if (task.map_index >= 0) folder /= fmt::format("map_index={}", task.map_index);
  return folder / fmt::format("attempt={}.log", try_number);
}

Path call_log(const Settings& settings, const Call& call) {
  Path folder = run_log_folder(settings, {call.dag_id, call.run_id});
  if (call.task_id) folder /= segment("task_id", *call.task_id);
  return folder / fmt::format("callback={}.log", call.id);
}

}  // namespace etesian
