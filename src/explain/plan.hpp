#pragma once

#include "ops/workspace.hpp"

namespace etesian {

/// A task is named by its id, or as "DAG.TASK".
struct PlanRequest {
  /// Those to show; all, if there are none. The others run too, since they share pools and are waited for.
  Names dag_ids;
  Instant from, to;
  Names fail, skip;
  /// The tasks or groups that a branch follows. A short circuit takes "true" or "false".
  std::map<std::string, Names> branch;
  /// Also make the runs that are due before `from` and that no DAG has had yet. Otherwise they count as succeeded.
  bool catch_up = false;
  /// For a task that has never succeeded.
  Duration default_duration = std::chrono::minutes(1);
  /// A plan with more runs and tasks is refused.
  size_t most_records = 2'000'000;

  [[nodiscard]] bool shows(const std::string& dag_id) const {
    return dag_ids.empty() || std::ranges::count(dag_ids, dag_id) > 0;
  }
};

struct PlannedWait {
  Instant from;
  /// Nothing if it never ends.
  std::optional<Instant> to;
  /// What completes "waits for ".
  std::string text;
};
BOOST_DESCRIBE_STRUCT(PlannedWait, (), (from, to, text))

struct PlannedTask {
  std::string task_id;
  int map_index = -1;
  TaskState state = TaskState::None;
  std::optional<Instant> start_date, end_date;
  int tries = 0;
  std::string error;
  /// What it waited for, other than its upstream tasks.
  std::vector<PlannedWait> waits;
};
BOOST_DESCRIBE_STRUCT(PlannedTask, (), (task_id, map_index, state, start_date, end_date, tries, error, waits))

struct PlannedRun : Run {
  std::vector<PlannedWait> waits;
  std::vector<PlannedTask> tasks;
  /// Its DAG's.
  TimeZone zone;
};

struct Plan {
  /// Those due in the range, in the order that they are due.
  std::vector<PlannedRun> runs;
  /// What was assumed.
  Names notes;
};

/// As a tree, in which the API can mask secrets.
[[nodiscard]] Json json_of(const PlannedRun& run);

/// Drives a core on simulated time. No task runs, and nothing is stored.
[[nodiscard]] Plan make_plan(Workspace& workspace, const PlanRequest& request);

}  // namespace etesian
