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

Call listener_call(const Run& run) {
  // The run may have moved on by the time that the call is made.
  return {.dag_id = run.dag_id,
          .run_id = run.run_id,
          .event = CallbackEvent::Listener,
          .details = to_text({{"state", run.state}, {"end_date", run.end_date}, {"reason", run.reason}})};
}

Call listener_call(const TaskInstance& task) {
  return {.dag_id = task.dag_id,
          .run_id = task.run_id,
          .task_id = task.task_id,
          .event = CallbackEvent::Listener,
          .subject = task};
}

void tell_of_marks(const Order& order, const Names& hooks, const std::string& nonce, Instant now, Changes& changes) {
  const auto tell = [&](const auto& subject) {
    if (!is_finished(subject.state) || !listens(hooks, hook_for(subject.state))) return;
    Call call = listener_call(subject);
    call.id = fmt::format("{}-{}", nonce, changes.calls.size() + 1);
    call.name = hook_for(subject.state);
    call.created_at = now;
    changes.calls.push_back(std::move(call));
  };
  const bool marks_tasks = std::holds_alternative<MarkTasks>(order);
  for (const TaskInstance& task : changes.tasks) {
    // The core tells of one that has a process, once that has ended.
    if (marks_tasks && !task.attempt_id) tell(task);
  }
  if (marks_tasks || std::holds_alternative<MarkRun>(order)) std::ranges::for_each(changes.runs, tell);
}

}  // namespace etesian
