#include "core/active_run.hpp"

namespace etesian {

void ActiveRun::poke(int index, std::optional<bool> has_file) {
  TaskInstance& record = graph_[index].record;
  const Instant now = context_.now;
  const auto condition = Json::parse(record.wait.value()).get<Condition>();
  if (condition.kind == Awaited::Trigger) return await_trigger(index, condition);
  // Airflow 3 waits for a triggered run outside the task's `execute`, as it does for a deferral.
  const bool is_executing = condition.sensor.mode != SensorMode::Deferred && condition.kind != Awaited::Run;
  const bool is_timed = is_executing || dialect_has(dag_->dialect, "execution_timeout_spans_deferrals");
  const std::optional<Poke> found =
      condition.kind == Awaited::Approval
          ? await_answer(index, condition)
          : examine(condition, dag_->dialect, timeout_counts_from(record, condition, now),
                    is_timed ? graph_[index].task->timeout : std::nullopt, context_.history, has_file, now);
  if (!found) return;
  if (const auto& outcome = found->outcome) {
    context_.step.notes.push_back({record, "The wait is over" + (outcome->error.empty() ? "" : ": " + outcome->error)});
    save_xcoms(record, *outcome);
    if (!condition.deferral || outcome->outcome != Ending::Success) return end_try(index, *outcome);
    return resume(index, resumption(condition, {{"event", condition.deferral->event}}));
  }
  if (condition.kind == Awaited::File && !has_file) {
    if (!searches_.contains(index)) {
      searches_[index] = context_.new_id();
      context_.step.searches.push_back({searches_[index], ref(index), condition.pattern, condition.recursive});
    }
    return context_.timers.set(ref(index), found->look_again);
  }
  if (condition.sensor.mode == SensorMode::Reschedule && !record.first_reschedule_date) {
    record.first_reschedule_date = record.start_date.value_or(now);
    changed(index);
  }
  for (const Topic& topic : found->topics) context_.subscriptions.subscribe(ref(index), topic);
  std::optional<Instant> look_again = earlier_of(found->look_again, record.not_before);
  if (context_.options.test_run && !found->topics.empty()) look_again = earlier_of(look_again, now + test_poll);
  context_.timers.set(ref(index), look_again);
}

void ActiveRun::search_ended(const FileSearch& search, bool is_found) {
  const auto awaited = searches_.find(search.ref.index);
  if (awaited == searches_.end() || awaited->second != search.id) return;
  searches_.erase(awaited);
  const TaskInstance& record = graph_[search.ref.index].record;
  if (is_running() && record.wait && !is_finished(record.state)) poke(search.ref.index, is_found);
}

void ActiveRun::await_trigger(int index, const Condition& condition) {
  TaskInstance& record = graph_[index].record;
  if (condition.at && *condition.at <= context_.now) {
    context_.step.notes.push_back({record, "Timed out waiting for " + describe(condition)});
    return resume(index, resumption_at_timeout(condition, *dag_));
  }
  context_.timers.set(ref(index), condition.at);
  if (record.attempt_id) return;
  record.attempt_id = context_.new_id().append(trigger_suffix);
  context_.triggers[*record.attempt_id] = ref(index);
  changed(index);
  context_.step.launches.push_back({*record.attempt_id, dag_, run_, record});
}

void ActiveRun::end_trigger(int index, const Outcome& outcome) {
  const TaskInstance& record = graph_[index].record;
  // A trigger that was cut off is at no fault, and runs again from its start.
  if (outcome.outcome == Ending::Interrupted || outcome.outcome == Ending::NotStarted) return;
  if (auto next = resumption_after(Json::parse(record.wait.value()).get<Condition>(), outcome)) {
    return resume(index, std::move(*next));
  }
  save_xcoms(record, outcome);
  end_try(index, ending_by_trigger(outcome));
}

/// Nothing once the task has been resumed.
std::optional<Poke> ActiveRun::await_answer(int index, const Condition& condition) {
  const TaskInstance& record = graph_[index].record;
  std::optional<Approval> approval = context_.history.approval(record);
  if (!approval || approval->try_number != record.try_number) {
    return Poke{Outcome{Ending::Failed, "the task waits for an answer, but has asked no question"}};
  }
  const bool is_late = condition.at && *condition.at <= context_.now;
  if (!approval->responded_at && !is_late)
    return Poke{.look_again = condition.at, .topics = {Topic::answer(*approval)}};
  if (!approval->responded_at && approval->defaults) {
    approval->responded_at = context_.now;
    approval->chosen_options = approval->defaults;
    approval->params_input = approval->default_input;
    context_.step.changes.approvals.push_back(*approval);
  }
  resume(index, resumption(condition, {{"approval", *approval}}));
  return std::nullopt;
}

/// Has the task scheduled again. A trigger that still runs is stopped first.
void ActiveRun::resume(int index, Json next) {
  TaskInstance& record = graph_[index].record;
  // Tells this attempt's requests from those of the try's others.
  next["id"] = context_.new_id();
  record.resume = to_text(next);
  record.wait.reset();
  record.state = TaskState::Scheduled;
  changed(index);
  context_.agenda.wake(ref(index));
}

}  // namespace etesian
