#include "core/approvals.hpp"
#include "core/core.hpp"
#include "core/deferral.hpp"

namespace etesian {

void Core::await_trigger(ActiveRun& run, int index, const Condition& condition) {
  TaskNode& node = run.nodes[index];
  TaskInstance& record = node.record;
  const TaskRef ref{run.serial, index};
  if (condition.at && *condition.at <= now_) {
    step_.notes.push_back({record, "Timed out waiting for " + describe(condition)});
    return resume(run, index, resumption_at_timeout(condition, *run.dag));
  }
  set_timer(ref, node.wake_at, condition.at);
  if (record.attempt_id) return;
  const std::string attempt_id = new_id().append(trigger_suffix);
  record.attempt_id = attempt_id;
  triggers_[attempt_id] = ref;
  changed(run, index);
  step_.launches.push_back({attempt_id, run.dag, run.record, record});
}

void Core::end_trigger(ActiveRun& run, int index, const Outcome& outcome) {
  const TaskInstance& record = run.nodes[index].record;
  // A trigger that was cut off is at no fault, and runs again from its start.
  if (outcome.outcome == Ending::Interrupted || outcome.outcome == Ending::NotStarted) return;
  if (auto next = resumption_after(Json::parse(record.wait.value()).get<Condition>(), outcome)) {
    return resume(run, index, std::move(*next));
  }
  for (const auto& [key, text] : outcome.xcoms) {
    step_.changes.xcoms.push_back({record.dag_id, record.run_id, record.task_id, record.map_index, key, text, now_});
  }
  end_try(run, index, ending_by_trigger(outcome));
}

std::optional<Poke> Core::await_answer(ActiveRun& run, int index, const Condition& condition) {
  const TaskInstance& record = run.nodes[index].record;
  std::optional<Approval> approval = history_.approval(record);
  if (!approval || approval->try_number != record.try_number) {
    return Poke{Outcome{Ending::Failed, "the task waits for an answer, but has asked no question"}};
  }
  const bool is_late = condition.at && *condition.at <= now_;
  if (!approval->responded_at && !is_late) return Poke{.look_again = condition.at, .watch = {topic_of(*approval)}};
  if (!approval->responded_at && approval->defaults) {
    approval->responded_at = now_;
    approval->chosen_options = approval->defaults;
    approval->params_input = approval->default_input;
    step_.changes.approvals.push_back(*approval);
  }
  resume(run, index, resumption(condition, {{"approval", *approval}}));
  return std::nullopt;
}

/// Puts the task back in line. A trigger that still runs is stopped first.
void Core::resume(ActiveRun& run, int index, Json next) {
  TaskInstance& record = run.nodes[index].record;
  // Tells this attempt's requests from those of the try's others.
  next["id"] = new_id();
  record.resume = to_text(next);
  record.wait.reset();
  record.state = TaskState::Scheduled;
  changed(run, index);
  wake({run.serial, index});
}

}  // namespace etesian
