#include "core/deferral.hpp"

namespace etesian {

void set_deadline(Condition& condition, const Dag& dag, const TaskInstance& task, Instant asked) {
  if (!is_deferral(condition)) return;
  condition.at.reset();
  if (const auto timeout = condition.deferral.value().timeout) condition.at = asked + *timeout;
  const Task* defined = dag.find(task.task_id);
  if (condition.kind == Awaited::Trigger && defined != nullptr && defined->timeout &&
      dialect_has(dag.dialect, "execution_timeout_spans_deferrals")) {
    condition.at = std::min(task.start_date.value_or(asked) + *defined->timeout, condition.at.value_or(Instant::max()));
  }
}

Json resumption(const Condition& condition, Json members) {
  const Deferral& deferral = condition.deferral.value();
  members.update({{"method", deferral.method}, {"kwargs", deferral.kwargs}});
  return members;
}

std::optional<Json> resumption_after(const Condition& condition, const Outcome& trigger_outcome) {
  if (trigger_outcome.outcome == Ending::Fired) return resumption(condition, {{"event", trigger_outcome.event}});
  if (trigger_outcome.outcome != Ending::Failed) return std::nullopt;
  return resumption(condition, {{"error", "Trigger failure"}, {"detail", trigger_outcome.error}});
}

Outcome ending_by_trigger(Outcome trigger_outcome) {
  if (trigger_outcome.outcome == Ending::Fatal) trigger_outcome.outcome = Ending::Failed;
  return trigger_outcome;
}

// Operators tell the cases apart by Airflow's words.
Json resumption_at_timeout(const Condition& condition, const Dag& dag) {
  const bool is_shared = dialect_has(dag.dialect, "execution_timeout_spans_deferrals");
  return resumption(condition, {{"error", is_shared ? "Trigger/execution timeout" : "Trigger timeout"}});
}

}  // namespace etesian
