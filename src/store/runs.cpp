#include "store/runs.hpp"

#include "store/listing.hpp"

namespace etesian {

Page<Run> page_of_runs(Store& store, const DagScope& scope, const RunFilter& filter, const Paging& paging) {
  constexpr const char* updated_at = "coalesce(end_date, start_date, created_at)";
  Listing list(store.database(), "run");
  list.within(scope);
  list.equal("dag_id", filter.dag_id);
  list.one_of("dag_id", filter.dag_ids);
  list.one_of("state", filter.state);
  list.one_of("replace(run_type, 'dataset', 'asset')", filter.run_type);
  list.like("run_id", filter.run_id_pattern);
  list.like("(SELECT username FROM remark WHERE dag_id = run.dag_id AND run_id = run.run_id AND task_id = '')",
            filter.triggering_user_name_pattern);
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
  std::map<std::string, std::string> orders{{"id", "created_at; position"},
                                            {"dag_run_id", "run_id"},
                                            {"updated_at", updated_at},
                                            {"duration", "end_date - start_date"}};
  for (const char* name : {"state", "dag_id", "run_id", "conf", "run_after", "logical_date", "start_date", "end_date"})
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

}  // namespace etesian
