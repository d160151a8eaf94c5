#pragma once

#include "core/history.hpp"
#include "core/outcome.hpp"
#include "core/verdict.hpp"

// Whether a task may start. Each rule reads values and gives a verdict with its reason.
namespace etesian {

/// Why a rule has ended a task, or has it wait for other tasks: "2 upstream tasks failed".
[[nodiscard]] std::string describe(const Verdict& verdict);

/// How many of a task's relatives are in each state.
struct StateCounts {
  int succeeded = 0, failed = 0, upstream_failed = 0, skipped = 0, unfinished = 0;

  void add(TaskState state, int count = 1);
  [[nodiscard]] int broken() const { return failed + upstream_failed; }
  /// Which counts are above zero, which is all that a verdict's outcome depends on.
  [[nodiscard]] std::array<bool, 5> shape() const {
    return {succeeded > 0, failed > 0, upstream_failed > 0, skipped > 0, unfinished > 0};
  }
  [[nodiscard]] int total() const { return succeeded + broken() + skipped + unfinished; }
};

/// `setups` counts those of the direct `upstream` that are setups.
[[nodiscard]] Verdict judge_trigger_rule(TriggerRule rule, const StateCounts& upstream, const StateCounts& setups = {});

/// Whatever its trigger rule, a task needs the setups further up to have succeeded.
[[nodiscard]] Verdict judge_setups(const StateCounts& indirect_setups);

/// A mapped task cannot run if a task that it is mapped over has ended without a result.
[[nodiscard]] Verdict judge_map_sources(const StateCounts& sources);

/// Calls `visit` with the position of each task whose result a mapped task's length depends on.
template <class Visit>
void for_each_source(const Dag& dag, const Length& length, const Visit& visit) {
  if (length.kind == LengthKind::Task) visit(dag.positions.at(length.task_id));
  for (const Length& part : length.parts) for_each_source(dag, part, visit);
}

/// `depends_on_past` and `wait_for_downstream`.
[[nodiscard]] Verdict judge_past(const Dag& dag, const Task& task, const Run& run, History& history);
/// The instances of the previous run that judge_past has a task wait for.
[[nodiscard]] std::vector<Subject> awaited_in_past(const Dag& dag, const Task& task, const Run& run, History& history);

/// Whether its runs can only be made oldest first, since each waits for the one before.
[[nodiscard]] inline bool must_run_in_order(const Dag& dag) {
  return dag.wait_for_previous_run || std::ranges::any_of(dag.tasks, &Task::depends_on_past);
}

/// Whether a DAG's status lets its runs go on: those of `backfill`, if that is given.
[[nodiscard]] Verdict judge_pause(const DagStatus& status, const Backfill* backfill);

/// Why a task that has an open attempt is left alone.
[[nodiscard]] inline Why why_with_attempt(const TaskInstance& task) {
  return task.wait ? Why::Waiting : task.state == TaskState::Running ? Why::Running : Why::Stopping;
}

/// `wait_for_previous_run`: the run that this one must still wait for.
[[nodiscard]] std::optional<Run> blocking_run(const Dag& dag, const Run& run, History& history);

/// Whether an instance in this state makes its run a failure. `task` is null if the DAG no longer has it.
[[nodiscard]] inline bool fails_its_run(const Task* task, TaskState state) {
  return task != nullptr && task->is_leaf && is_failure(state);
}

/// The number of the last try that an instance may have: "try 2 of 4".
[[nodiscard]] inline int last_try(const TaskInstance& instance) { return instance.max_tries + 1; }

/// Whether the task's retry policy lets another try follow. It can never add to the task's `retries`.
[[nodiscard]] inline bool policy_allows_retry(const Outcome& outcome) {
  return !outcome.retry_decision || outcome.retry_decision->action != RetryAction::Fail;
}

/// The state that a try's end leaves its task in, and the callbacks that this calls for.
[[nodiscard]] std::pair<TaskState, CallbackEvent> judge_try(const TaskInstance& instance, Ending ending,
                                                            bool may_retry);

/// The pause after the try that has just failed. Back-off spreads retries by a hash, so it is the same on a replay. A
/// retry policy's delay is taken as it is, whatever the ceilings.
[[nodiscard]] Duration retry_pause(const Task& task, const TaskInstance& instance, Duration ceiling);

}  // namespace etesian
