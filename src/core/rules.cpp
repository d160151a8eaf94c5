#include "core/rules.hpp"

#include <cmath>

#include "base/text.hpp"

namespace etesian {
namespace {

constexpr Verdict go_ahead{};

constexpr Verdict once_all_end(const StateCounts& up, Verdict then = go_ahead) {
  return up.unfinished > 0 ? Verdict{Next::Wait, Why::UpstreamUnfinished, up.unfinished} : then;
}
constexpr Verdict skip_for(Why why, int count = 0) { return {Next::Skip, why, count}; }
constexpr Verdict fail_for(Why why, int count = 0) { return {Next::FailUpstream, why, count}; }

/// With nothing succeeded, the task follows its parents: skipped if they all were, else failed.
Verdict one_must_succeed(const StateCounts& counts) {
  if (counts.succeeded > 0) return go_ahead;
  if (counts.skipped == counts.total()) return skip_for(Why::UpstreamSkipped, counts.skipped);
  return fail_for(Why::NoUpstreamSucceeded);
}

bool is_behind_us(const std::optional<TaskInstance>& instance) {
  return instance && (instance->state == TaskState::Success || instance->state == TaskState::Skipped);
}

bool opens_its_backfill(const Run& run, const Run& previous, History& history) {
  if (!run.backfill_id) return false;
  const auto backfill = history.backfill(*run.backfill_id);
  return backfill && previous.position() < backfill->from_date;
}

}  // namespace

std::string describe(const Verdict& verdict) {
  const std::string parents = counted(verdict.count, "upstream task");
  switch (verdict.why) {
    case Why::UpstreamUnfinished:
      return parents + " unfinished";
    case Why::UpstreamSucceeded:
      return parents + " succeeded";
    case Why::UpstreamFailed:
      return parents + " failed";
    case Why::UpstreamSkipped:
      return parents + " skipped";
    case Why::NoUpstreamSucceeded:
      return "no upstream task succeeded";
    case Why::NoUpstreamFailed:
      return "no upstream task failed";
    case Why::SetupUnfinished:
      return counted(verdict.count, "setup") + " unfinished";
    case Why::SetupFailed:
      return counted(verdict.count, "setup") + " failed";
    case Why::SetupSkipped:
      return counted(verdict.count, "setup") + " skipped";
    case Why::ScopeUnfinished:
      return counted(verdict.count, "task") + " between it and its setup unfinished";
    case Why::BranchNotTaken:
      return "a branch or short circuit left it out";
    case Why::PastUnfinished:
      return "it has not succeeded in the previous run (depends_on_past)";
    case Why::PastDownstreamUnfinished:
      return counted(verdict.count, "task") + " after it not done in the previous run (wait_for_downstream)";
    default:
      return "nothing is in the way";
  }
}

void StateCounts::add(TaskState state, int count) {
  switch (state) {
    case TaskState::Success:
      succeeded += count;
      break;
    case TaskState::Failed:
      failed += count;
      break;
    case TaskState::UpstreamFailed:
      upstream_failed += count;
      break;
    case TaskState::Skipped:
      skipped += count;
      break;
    case TaskState::Removed:
      break;
    default:
      unfinished += count;
  }
}

Verdict judge_trigger_rule(TriggerRule rule, const StateCounts& up, const StateCounts& setups) {
  if (up.total() == 0) return go_ahead;
  const Verdict failed = fail_for(Why::UpstreamFailed, up.broken());
  const Verdict skipped = skip_for(Why::UpstreamSkipped, up.skipped);
  const Verdict unwanted_success = skip_for(Why::UpstreamSucceeded, up.succeeded);
  switch (rule) {
    case TriggerRule::AllSuccess:
      // Failure comes first, so that a skipped upstream does not mask a broken one.
      if (up.broken() > 0) return failed;
      return up.skipped > 0 ? skipped : once_all_end(up);
    case TriggerRule::AllFailed:
      if (up.succeeded > 0) return unwanted_success;
      return up.skipped > 0 ? skipped : once_all_end(up);
    case TriggerRule::AllDone:
      return once_all_end(up);
    case TriggerRule::AllDoneMinOneSuccess:
      return up.skipped > 0 ? skipped : once_all_end(up, one_must_succeed(up));
    case TriggerRule::AllDoneSetupSuccess:
      return once_all_end(up, setups.total() == 0 ? go_ahead : one_must_succeed(setups));
    case TriggerRule::AllSkipped:
      if (up.succeeded > 0) return unwanted_success;
      return up.broken() > 0 ? skip_for(Why::UpstreamFailed, up.broken()) : once_all_end(up);
    case TriggerRule::OneSuccess:
      return up.succeeded > 0 ? go_ahead : once_all_end(up, one_must_succeed(up));
    case TriggerRule::OneFailed:
      return up.broken() > 0 ? go_ahead : once_all_end(up, skip_for(Why::NoUpstreamFailed));
    case TriggerRule::OneDone:
      return up.succeeded + up.failed > 0 ? go_ahead : once_all_end(up, skip_for(Why::NoUpstreamSucceeded));
    case TriggerRule::NoneFailed:
      return up.broken() > 0 ? failed : once_all_end(up);
    case TriggerRule::NoneFailedMinOneSuccess:
      return up.broken() > 0 ? failed : once_all_end(up, one_must_succeed(up));
    case TriggerRule::NoneSkipped:
      return up.skipped > 0 ? skipped : once_all_end(up);
    case TriggerRule::Always:
      break;
  }
  return go_ahead;
}

Verdict judge_setups(const StateCounts& setups) {
  if (setups.broken() > 0) return fail_for(Why::SetupFailed, setups.broken());
  if (setups.skipped > 0) return skip_for(Why::SetupSkipped, setups.skipped);
  if (setups.unfinished > 0) return {Next::Wait, Why::SetupUnfinished, setups.unfinished};
  return go_ahead;
}

Verdict judge_map_sources(const StateCounts& sources) {
  if (sources.broken() > 0) return fail_for(Why::UpstreamFailed, sources.broken());
  return sources.skipped > 0 ? skip_for(Why::UpstreamSkipped, sources.skipped) : go_ahead;
}

std::vector<Subject> awaited_in_past(const Dag& dag, const Task& task, const Run& run, History& history) {
  if (!task.depends_on_past || !run.logical_date) return {};
  const auto previous = history.run_before(run, dag.catchup ? Predecessors::NotManual : Predecessors::WithLogicalDate);
  if (!previous || opens_its_backfill(run, *previous, history)) return {};
  // Without catchup a start date is often a moving one, such as `days_ago(1)`.
  if (dag.catchup && previous->position() < (task.start_date ? task.start_date : dag.start_date)) return {};
  const auto before = history.task(previous->key(), task.task_id);
  if (!before && task.ignore_first_depends_on_past &&
      !history.has_task_before(dag.dag_id, task.task_id, *run.logical_date)) {
    return {};
  }
  if (!is_behind_us(before)) return {{previous->key(), task.task_id, before ? before->map_index : -1}};
  std::vector<Subject> awaited;
  for (size_t at = 0; task.wait_for_downstream && at < task.downstream.size(); ++at) {
    const auto child = history.task(previous->key(), dag.tasks[task.downstream[at]].task_id);
    if (child && !is_behind_us(child)) awaited.push_back(subject_of(*child));
  }
  return awaited;
}

Verdict judge_past(const Dag& dag, const Task& task, const Run& run, History& history) {
  const std::vector<Subject> awaited = awaited_in_past(dag, task, run, history);
  if (awaited.empty()) return go_ahead;
  if (awaited.front().task_id == task.task_id) return {Next::Wait, Why::PastUnfinished};
  return {Next::Wait, Why::PastDownstreamUnfinished, static_cast<int>(awaited.size())};
}

Verdict judge_pause(const DagStatus& status, const Backfill* backfill) {
  if (!status.is_current()) return {Next::Wait, Why::NotLoaded};
  const bool is_overridden = backfill != nullptr && backfill->ignores_pause;
  return status.is_paused && !is_overridden ? Verdict{Next::Wait, Why::Paused} : go_ahead;
}

std::optional<Run> blocking_run(const Dag& dag, const Run& run, History& history) {
  if (!dag.wait_for_previous_run) return std::nullopt;
  // A run that someone tried by hand must not hold up the schedule, unless it took a scheduled run's date.
  const auto is_beside_schedule = [&](const Run& earlier) {
    if (is_on_demand(run.run_type) || !is_on_demand(earlier.run_type)) return false;
    const auto due = runs_between(*dag.timetable, earlier.position(), run.position(), 2);
    return due.size() < 2 || due[0].interval.start != earlier.logical_date || due[1].interval.start != run.position();
  };
  auto previous = history.run_before(run, Predecessors::Any);
  while (previous && is_beside_schedule(*previous)) previous = history.run_before(*previous, Predecessors::Any);
  if (!previous || opens_its_backfill(run, *previous, history)) return std::nullopt;
  if (previous->state != RunState::Success) return previous;
  if (previous->reason == "marked_success") return std::nullopt;
  // A last task that always runs, such as a clean-up, lets a run succeed over a failure.
  const auto has_failed = [](const TaskInstance& task) { return is_failure(task.state); };
  return std::ranges::any_of(history.tasks(previous->key()), has_failed) ? previous : std::nullopt;
}

std::pair<TaskState, CallbackEvent> judge_try(const TaskInstance& instance, Ending ending, bool may_retry) {
  if (ending == Ending::Success) return {TaskState::Success, CallbackEvent::Success};
  if (ending == Ending::Skipped) return {TaskState::Skipped, CallbackEvent::Skipped};
  if (may_retry && ending != Ending::Fatal && instance.try_number < last_try(instance)) {
    return {TaskState::UpForRetry, CallbackEvent::Retry};
  }
  return {TaskState::Failed, CallbackEvent::Failure};
}

Duration retry_pause(const Task& task, const TaskInstance& instance, Duration ceiling) {
  const std::optional<RetryDecision>& decision = instance.retry_decision;
  if (decision && decision->action == RetryAction::Retry && decision->delay) return *decision->delay;
  if (!task.retry_backoff) return task.retry_delay;
  // Far beyond any ceiling, and yet finite.
  constexpr double most_growth = 1e18;
  const double growth = std::min(std::pow(task.retry_multiplier, instance.try_number - 1), most_growth);
  const double least = std::max(1.0, std::ceil(to_seconds(task.retry_delay) * growth));
  const std::string hash =
      digest(fmt::format("{} {} {} {}", instance.dag_id, instance.task_id, instance.run_id, instance.try_number));
  const double spread = std::fmod(static_cast<double>(std::stoull(hash.substr(0, 12), nullptr, 16)), least);
  return std::min({from_seconds(least + spread), ceiling, task.max_retry_delay.value_or(ceiling)});
}

}  // namespace etesian
