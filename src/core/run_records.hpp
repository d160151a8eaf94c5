#pragma once

#include "core/history.hpp"

// Making and editing the records of a run, for the core and for commands alike.
namespace etesian {

/// A queued run that a schedule or a backfill calls for, with an id that no other run has.
[[nodiscard]] Run scheduled_run(const Dag& dag, const ScheduledRun& due, RunType type, History& history, Instant now);

/// A queued run that someone asks for. `inferred` is what a custom timetable says of it.
[[nodiscard]] Run manual_run(const Dag& dag, std::optional<Instant> logical_date, Instant run_after, Instant now,
                             const std::optional<ScheduledRun>& inferred = {});

[[nodiscard]] bool is_of_schedule(const Run& run);
/// Has the schedule go on after this run, or from its start if there is none.
void move_schedule_to(DagStatus& status, const Run* last);

/// Outside a backfill, a task is left out of runs that its own dates don't cover.
[[nodiscard]] bool belongs_in(const Run& run, const Dag& dag, const Task& task);

[[nodiscard]] TaskInstance new_instance(const Run& run, const Dag& dag, const Task& task);

/// Adds the run, its deadline timers, and an instance of each task that belongs in it.
void add_run(const Run& run, const Dag& dag, Changes& changes);

/// Gives an instance a final state. A process that it has stays recorded until it has ended.
void conclude(TaskInstance& instance, TaskState state, std::string error, Instant now,
              std::optional<EndedBy> ended_by = {});

/// As `conclude`, but an instance whose try has ended keeps its times.
void mark_by_hand(TaskInstance& instance, TaskState state, Instant now);

/// Whether a try has begun, and has not ended.
[[nodiscard]] constexpr bool is_under_way(TaskState state) {
  return state == TaskState::Running || state == TaskState::Deferred || state == TaskState::UpForReschedule;
}

/// Makes a removed instance one that has yet to run.
void restore(TaskInstance& instance);

/// `rendered` is as an Outcome has it.
[[nodiscard]] Rendered rendered_record(const TaskInstance& instance, const Json& rendered);

/// "load", or for a mapped task "load[2]".
[[nodiscard]] std::string label_of(const TaskInstance& instance);

/// Ends an unfinished instance because its run is being stopped: failed if it had begun, else skipped.
void cut_short(TaskInstance& instance, const std::string& why, Instant now);

/// What a branch or a short circuit leaves in its XCom: the children that it chose, or the tasks that it skipped.
struct BranchDecision {
  static constexpr const char* key = "skipmixin_key";
  std::optional<Names> followed, skipped;
};
/// Any task can write under that key, so what is not a list of ids is left out.
[[nodiscard]] BranchDecision read_branch_decision(const std::string& xcom);

/// LatestOnly's test: no later scheduled run has come due.
[[nodiscard]] bool is_latest(const Dag& dag, const Run& run, Instant now);
/// The same, given the run that the schedule has after this one.
[[nodiscard]] bool is_latest(const Dag& dag, const Run& run, const std::optional<ScheduledRun>& next, Instant now);

}  // namespace etesian
