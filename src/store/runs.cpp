#include "store/runs.hpp"

#include "store/change_feed.hpp"
#include "store/listing.hpp"

namespace etesian {

DagPtr find_dag(Store& store, const DagScope& scope, const std::string& dag_id) {
  return scope.contains(dag_id) ? store.dag(dag_id) : nullptr;
}

std::optional<Run> find_run(Store& store, const DagScope& scope, const RunKey& key) {
  return scope.if_inside(store.run(key));
}

Page<Run> page_of_runs(Store& store, const DagScope& scope, const RunFilter& filter, const Paging& paging) {
  constexpr const char* updated_at = "coalesce(end_date, start_date, created_at)";
  Listing list(store.database(), "run");
  list.within(scope);
  list.equal("dag_id", filter.dag_id);
  list.one_of("dag_id", filter.dag_ids);
  list.one_of("state", filter.state);
  list.one_of("replace(run_type, 'dataset', 'asset')", filter.run_type);
  list.like("run_id", filter.run_id_pattern);
  list.like("triggering_user_name", filter.triggering_user_name_pattern);
  list.given(
      "EXISTS (SELECT 1 FROM task_instance t JOIN dag_version v ON v.dag_id = t.dag_id AND v.version = t.dag_version"
      " WHERE t.dag_id = run.dag_id AND t.run_id = run.run_id"
      " AND number IN (SELECT CAST(value AS BIGINT) FROM json_each(?)))",
      filter.dag_version);
  list.range(updated_at, filter.updated_at);
  list.range("run_after", filter.run_after);
  list.range("logical_date", filter.logical_date);
  list.range("start_date", filter.start_date);
  list.range("end_date", filter.end_date);
  list.like("partition_key", filter.partition_key_pattern);
  if (const auto& prefix = filter.partition_key_prefix_pattern; prefix && prefix != "~")
    list.where("substr(partition_key, 1, length(CAST(? AS TEXT))) = ?", *prefix, *prefix);
  list.range("partition_date", filter.partition_date);
  std::map<std::string, std::string> orders{{"id", "created_at; position"},
                                            {"dag_run_id", "run_id"},
                                            {"updated_at", updated_at},
                                            {"duration", "end_date - start_date"}};
  for (const char* name :
       {"state", "dag_id", "run_id", "conf", "run_after", "logical_date", "start_date", "end_date", "partition_date"})
    orders[name] = name;
  list.order(paging, orders, "created_at; position; dag_id; run_id");
  // Only the keys are sorted, since a conf can be large.
  const Page<RunKey> keys = list.page<RunKey>(paging);
  Page<Run> page{.total = keys.total};
  for (const RunKey& key : keys.rows) {
    if (std::optional<Run> run = store.run(key)) page.rows.push_back(std::move(*run));
  }
  return page;
}

std::vector<Run> runs_in_range(Store& store, const DagScope& scope, const std::string& dag_id,
                               std::optional<Instant> from, std::optional<Instant> to) {
  return store.database().all<Run>(
      "run WHERE dag_id = ?1 AND (?2 IS NULL OR logical_date >= ?2) AND (?3 IS NULL OR logical_date <= ?3)"
      " ORDER BY position, run_id",
      scope.id_if_inside(dag_id), from, to);
}

Note note_on(Store& store, const DagScope& scope, const RunKey& run, const std::string& task_id, int map_index) {
  return store.database()
      .first<Note>("remark WHERE dag_id = ? AND run_id = ? AND task_id = ? AND map_index = ?",
                   scope.id_if_inside(run.dag_id), run.run_id, task_id, map_index)
      .value_or(Note{});
}

void put_note(Store& store, const RunKey& run, const std::optional<std::string>& text, const std::string& task_id,
              int map_index) {
  if (!store.run(run)) return;
  store.database().execute("INSERT INTO remark VALUES (?1, ?2, ?3, ?4, ?5, NULL) ON CONFLICT DO UPDATE SET note = ?5",
                           run.dag_id, run.run_id, task_id, map_index, text);
  note_change(store.database(), "run", run.dag_id, run.run_id);
}

void put_first_note(Store& store, const RunKey& run, const Note& note) {
  store.database().execute(
      "INSERT INTO remark VALUES (?1, ?2, '', -1, ?3, ?4) ON CONFLICT DO UPDATE SET triggered_by = ?4", run.dag_id,
      run.run_id, note.note, note.triggered_by);
}

}  // namespace etesian
