#pragma once

#include <map>

#include "store/dag_scope.hpp"
#include "store/store.hpp"

// Figures about DAGs and their work, for the API's statistics and for metrics.
namespace etesian {

/// How many are in each state, by the state's name. A state that none is in may be missing.
using CountByState = std::map<std::string, long long>;

struct WorkTotals {
  /// Of the DAGs that are loaded.
  long long unpaused_dags = 0, paused_dags = 0;
  CountByState runs, instances_of_running_runs, callbacks;
};

[[nodiscard]] WorkTotals count_work(Store& store, const DagScope& scope);

/// For each DAG that has a run; only for `dag_ids`, if there are any.
[[nodiscard]] std::map<std::string, CountByState> count_runs_by_dag(Store& store, const DagScope& scope,
                                                                    const Names& dag_ids);

/// The latest 200, the latest first. Tests, backfills and cleared runs are left out, since they start long after they
/// were due.
[[nodiscard]] std::vector<Run> runs_started_after(Store& store, const DagScope& scope, Instant after);

struct RecordedSuccess {
  std::string task_id;
  long long micros = 0;
  std::optional<int> length;
};
BOOST_DESCRIBE_STRUCT(RecordedSuccess, (), (task_id, micros, length))

/// Each task's successes in the DAG's last ten finished runs, the shortest first.
[[nodiscard]] std::vector<RecordedSuccess> recorded_successes(Store& store, const std::string& dag_id);

}  // namespace etesian
