#include "core/listeners.hpp"

#include <algorithm>

namespace etesian {

std::string_view hook_for(RunState state) {
  if (state == RunState::Running) return "on_dag_run_running";
  return state == RunState::Success ? "on_dag_run_success" : "on_dag_run_failed";
}

std::string_view hook_for(TaskState state) {
  if (state == TaskState::Success) return "on_task_instance_success";
  return state == TaskState::Skipped ? "on_task_instance_skipped" : "on_task_instance_failed";
}

bool listens(const Names& hooks, std::string_view hook) { return std::ranges::find(hooks, hook) != hooks.end(); }

Callback listener_callback(const Run& run) {
  // The run may have moved on by the time that the callback is made.
  return {.dag_id = run.dag_id,
          .run_id = run.run_id,
          .event = CallbackEvent::Listener,
          .details = to_text({{"state", run.state}, {"end_date", run.end_date}, {"reason", run.reason}})};
}

Callback listener_callback(const TaskInstance& task) {
  return {.dag_id = task.dag_id,
          .run_id = task.run_id,
          .task_id = task.task_id,
          .event = CallbackEvent::Listener,
          .subject = task};
}

void tell_of_marks(const Command& command, const Names& hooks, const std::string& nonce, Instant now,
                   Changes& changes) {
  const auto tell = [&](const auto& subject) {
    if (!is_finished(subject.state) || !listens(hooks, hook_for(subject.state))) return;
    Callback callback = listener_callback(subject);
    callback.id = fmt::format("{}-{}", nonce, changes.callbacks.size() + 1);
    callback.name = hook_for(subject.state);
    callback.created_at = now;
    changes.callbacks.push_back(std::move(callback));
  };
  const bool marks_tasks = std::holds_alternative<MarkTasks>(command);
  for (const TaskInstance& task : changes.tasks) {
    // The core tells of one that has a process, once that has ended.
    if (marks_tasks && !task.attempt_id) tell(task);
  }
  if (marks_tasks || std::holds_alternative<MarkRun>(command)) std::ranges::for_each(changes.runs, tell);
}

}  // namespace etesian
