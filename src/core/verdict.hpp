#pragma once

#include "core/records.hpp"

// What the scheduling rules say of a task, a queued run or a schedule. The core acts on it, and `why` shows it.
namespace etesian {

enum class Next {
  Run,
  Wait,
  Skip,
  FailUpstream,
  /// It is in the ready queue already, and keeps its place.
  StayQueued,
  /// Give a mapped task its instances, as soon as their number is known.
  Expand,
  /// Look at the Condition in its record.
  Poke,
  /// Have a rescheduled sensor work its Condition out afresh.
  RestartSensor,
};

enum class Why {
  NothingInTheWay,
  // The task's own try. `Waiting` is for the Condition in its record.
  Running,
  Stopping,
  Waiting,
  Retry,
  Reschedule,
  Callbacks,
  // Other task instances. `UnmappedTry` is its own try from before an edit made it a mapped task.
  UpstreamUnfinished,
  SetupUnfinished,
  ScopeUnfinished,
  MapLength,
  UnmappedTry,
  PastUnfinished,
  PastDownstreamUnfinished,
  // Limits.
  Pool,
  MaxActiveTasks,
  MaxActiveInstances,
  Parallelism,
  MaxActiveRuns,
  // Its run or its DAG.
  RunQueued,
  RunOver,
  Paused,
  NotLoaded,
  BackfillPaused,
  ScheduleHeld,
  NotDue,
  PreviousRun,
  // Why a task is over, or ends without running.
  Finished,
  UpstreamSucceeded,
  UpstreamFailed,
  UpstreamSkipped,
  NoUpstreamSucceeded,
  NoUpstreamFailed,
  SetupFailed,
  SetupSkipped,
  BranchNotTaken,
};
// clang-format off
/// The `code`s in the output of `why`, in the same groups.
constexpr auto names_of(Why) {
  return std::to_array<std::string_view>({
      "ready",
      "running", "stopping", "waiting", "retry", "reschedule", "callbacks",
      "upstream", "setup", "teardown_scope", "map_length", "unmapped_try", "depends_on_past", "wait_for_downstream",
      "pool", "max_active_tasks", "max_active_instances", "parallelism", "max_active_runs",
      "run_queued", "run_over", "paused", "not_loaded", "backfill_paused", "schedule_held", "not_due",
      "wait_for_previous_run",
      "finished", "upstream_succeeded", "upstream_failed", "upstream_skipped", "no_upstream_succeeded",
      "no_upstream_failed", "setup_failed", "setup_skipped", "left_out"});
}
// clang-format on

struct Verdict {
  Next next = Next::Run;
  Why why = Why::NothingInTheWay;
  /// How many tasks the reason is about; for MaxActiveRuns, the limit.
  int count = 0;
  /// When time alone ends the wait.
  std::optional<Instant> until;
};

/// A run gets a new serial each time that it is loaded into memory, so an old one finds nothing.
using RunSerial = long long;

/// A task instance of a run that is in memory: `index` is its node in the RunGraph.
struct TaskRef {
  RunSerial serial = 0;
  int index = 0;

  auto operator<=>(const TaskRef&) const = default;
};

/// Something that only so many tasks may use at once: {Why::Pool, "warehouse"}, {Why::MaxActiveTasks, "billing"}.
struct Limit {
  Why kind = Why::NothingInTheWay;
  /// The pool's name or the DAG's id. The other members narrow the limit to a task or a run, where they are set.
  std::string name;
  std::string task_id, run_id;
  RunSerial serial = 0;

  auto operator<=>(const Limit&) const = default;
};

/// A task needs `units` of a limit that has `capacity` in all.
struct Demand {
  Limit limit;
  int units = 1;
  int capacity = 0;
};
using Demands = std::vector<Demand>;

/// A task instance; with no task id, a run.
struct Subject {
  RunKey run;
  std::string task_id;
  int map_index = -1;

  auto operator<=>(const Subject&) const = default;
};

[[nodiscard]] inline Subject subject_of(const TaskInstance& task) {
  return {{task.dag_id, task.run_id}, task.task_id, task.map_index};
}

/// A verdict's reason, with the particulars that a reader needs and the core does not.
struct Assessment {
  Why why = Why::NothingInTheWay;
  /// What it waits for. The tasks that fill a limit are not here: see Core::holders.
  std::vector<Subject> on;
  std::optional<Instant> until;
  /// For a limit: what there is no room for.
  Demand demand;
};

}  // namespace etesian
