#pragma once

#include "core/core.hpp"

namespace etesian {

/// What keeps a task or a run from moving on.
enum class Holdup {
  /// The core would act on it now.
  Nothing,
  Running,
  Stopping,
  /// For the Condition in its record.
  Waiting,
  Retry,
  Reschedule,
  Upstream,
  Setup,
  TeardownScope,
  MapLength,
  /// Its own try from before an edit made it a mapped task.
  UnmappedTry,
  Callbacks,
  Past,
  PastDownstream,
  Pool,
  MaxActiveTasks,
  MaxActiveInstances,
  Parallelism,
  RunQueued,
  RunOver,
  Paused,
  NotLoaded,
  BackfillPaused,
  NotDue,
  PreviousRun,
  MaxActiveRuns,
};
constexpr auto names_of(Holdup) {
  return std::to_array<std::string_view>({"ready",
                                          "running",
                                          "stopping",
                                          "waiting",
                                          "retry",
                                          "reschedule",
                                          "upstream",
                                          "setup",
                                          "teardown_scope",
                                          "map_length",
                                          "unmapped_try",
                                          "callbacks",
                                          "depends_on_past",
                                          "wait_for_downstream",
                                          "pool",
                                          "max_active_tasks",
                                          "max_active_instances",
                                          "parallelism",
                                          "run_queued",
                                          "run_over",
                                          "paused",
                                          "not_loaded",
                                          "backfill_paused",
                                          "not_due",
                                          "wait_for_previous_run",
                                          "max_active_runs"});
}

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

struct Hold {
  Holdup cause = Holdup::Nothing;
  /// What it waits for. Those who fill a limit are not here: see Holds::holders.
  std::vector<Subject> on;
  std::optional<Instant> until;
  /// The limit that has no room. That of `parallelism` has no name.
  Claim claim;
};

/// Asks a core's own rules why something isn't moving. It changes nothing.
class Holds {
 public:
  /// No Hold lists more than this of a task's parents.
  static constexpr size_t most_listed = 50;

  explicit Holds(Core& core) : core_(core) {}

  /// For a stored task that is unfinished.
  [[nodiscard]] Hold of_task(const TaskInstance& task);
  /// For a queued run.
  [[nodiscard]] Hold of_run(const Run& run);
  /// For the next run of a stored DAG. `on` has the runs that leave no room for it.
  [[nodiscard]] Hold of_schedule(const Dag& dag);
  [[nodiscard]] std::vector<Subject> holders(const Claim& claim) const;

 private:
  Hold of_node(Core::ActiveRun& run, int index);
  Hold on_the_past(const Core::ActiveRun& run, const Task& task, Why why);
  [[nodiscard]] Hold at_the_limits(const Core::ActiveRun& run, Core::TaskNode node) const;
  [[nodiscard]] Hold on_parents(const Core::ActiveRun& run, const Core::TaskNode& node, Holdup cause,
                                const std::vector<int>& positions) const;
  [[nodiscard]] std::vector<Subject> running_runs(const std::string& dag_id, std::optional<long long> backfill) const;

  Core& core_;
};

}  // namespace etesian
