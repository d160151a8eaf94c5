#include "store/statistics.hpp"

#include "store/listing.hpp"

namespace etesian {

WorkTotals count_work(Store& store, const DagScope& scope) {
  const auto rows = [&](const char* from, const char* condition = nullptr) {
    Listing list(store.database(), from);
    list.within(scope);
    if (condition != nullptr) list.where(condition);
    return list;
  };
  return {rows("dag", "is_active = 1 AND is_paused = 0").total(),
          rows("dag", "is_active = 1 AND is_paused = 1").total(), rows("run").count_by("state"),
          rows("run r CROSS JOIN task_instance t USING (dag_id, run_id)", "r.state = 'running'").count_by("t.state"),
          rows("callback").count_by("state")};
}

std::map<std::string, CountByState> count_runs_by_dag(Store& store, const DagScope& scope, const Names& dag_ids) {
  Listing dags(store.database(), "dag");
  dags.within(scope);
  dags.one_of("dag_id", dag_ids);
  dags.where("EXISTS (SELECT 1 FROM run WHERE run.dag_id = dag.dag_id)");
  std::map<std::string, CountByState> counts;
  for (const DagStatus& dag : dags.all<DagStatus>()) {
    for (const std::string_view state : names_of(RunState{})) {
      counts[dag.dag_id][std::string(state)] =
          store.database()
              .first<long long>("SELECT count(*) FROM run WHERE state = ? AND dag_id = ?", state, dag.dag_id)
              .value();
    }
  }
  return counts;
}

std::vector<Run> runs_started_after(Store& store, const DagScope& scope, Instant after) {
  Listing list(store.database(), "run");
  list.within(scope);
  list.where("start_date > ? AND clear_number = 0 AND is_test = 0 AND run_type <> 'backfill'", after);
  list.order({}, {}, "start_date DESC");
  return list.rows<Run>({.limit = 200});
}

std::vector<RecordedSuccess> recorded_successes(Store& store, const std::string& dag_id) {
  return store.database().all<RecordedSuccess>(
      "(SELECT task_id, end_date - start_date AS micros, length FROM task_instance WHERE dag_id = ?1"
      " AND state = 'success' AND pool <> '' AND run_id IN (SELECT run_id FROM run WHERE dag_id = ?1"
      " AND end_date IS NOT NULL ORDER BY position DESC LIMIT 10)) AS recent ORDER BY task_id, micros",
      dag_id);
}

}  // namespace etesian
