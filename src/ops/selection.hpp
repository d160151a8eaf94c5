#pragma once

#include <map>

#include "core/relatives.hpp"
#include "ops/workspace.hpp"
#include "store/dag_scope.hpp"

// Clearing and marking. Each gives its command without submitting it, so that people can first be shown what it does.
namespace etesian {

/// Which runs to act on: `run`, or those with logical dates from `from` to `to`. Given both, `run` must be in range.
struct RunChoice {
  std::optional<Run> run;
  std::optional<Instant> from, to;
  /// Every earlier run too, and every later one.
  bool past = false, future = false;
  /// Include runs of `dags test`, which a clear turns into real runs, unless a real run has the date already.
  bool takes_tests = false;
};

[[nodiscard]] std::vector<Run> chosen_runs(Store& store, const DagScope& scope, const std::string& dag_id,
                                           RunChoice choice);

struct NamedTasks {
  DagPtr dag;
  InstanceSet instances;
  std::vector<Run> runs;
};
using ChosenTasks = std::map<RunKey, InstanceSet>;

/// Whether a clear also includes setups, teardowns and the targets of ExternalTaskMarkers. Airflow's CLI always does.
/// Its API adds setups and teardowns only if asked to go upstream or downstream, and follows markers only downstream.
enum class Companions { Always, WithReach };

[[nodiscard]] ChosenTasks tasks_to_clear(Workspace& workspace, const DagScope& scope,
                                         const std::vector<NamedTasks>& named, Reach reach, Companions companions);
/// It clears only the instances in `states`, if any are given.
[[nodiscard]] ClearTasks clear_command(const ChosenTasks& chosen, const std::vector<TaskState>& states);

struct MarkRequest {
  /// It must name a run.
  RunChoice runs;
  std::string task_id;
  MapIndexes indexes;
  TaskState state = TaskState::Success;
  Reach reach;
  /// Leave out the tasks that a run lacks, as the API does. Otherwise the command is refused for them.
  bool skips_absent = false;
};

[[nodiscard]] MarkTasks mark_command(Store& store, const DagScope& scope, const Dag& dag, const MarkRequest& request);

/// What the command would change, as it is now. It is the scheduler's own decision, so a preview cannot differ from it.
[[nodiscard]] std::vector<TaskInstance> touched_by(Store& store, const Command& command);
/// The instances whose state the marks would change, without the downstream ones that would be cleared as a result.
[[nodiscard]] std::vector<TaskInstance> newly_marked(Store& store, const MarkTasks& command);

}  // namespace etesian
