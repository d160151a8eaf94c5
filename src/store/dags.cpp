#include "store/dags.hpp"

#include "store/listing.hpp"

namespace etesian {
namespace {

std::string of_latest_run(std::string_view column) {
  return fmt::format("(SELECT {} FROM run WHERE run.dag_id = dag.dag_id ORDER BY position DESC, run_id DESC LIMIT 1)",
                     column);
}

}  // namespace

Page<DagStatus> page_of_dags(Store& store, const DagScope& scope, const DagFilter& filter, const Paging& paging) {
  constexpr const char* triggers =
      "SELECT 1 FROM asset_use u WHERE u.dag_id = dag.dag_id AND u.version = dag.version AND role = 'trigger'";
  Listing list(store.database(), "dag JOIN dag_version USING (dag_id, version)");
  list.within(scope);
  if (filter.exclude_stale) list.where("is_active = 1");
  list.equal("is_paused", filter.paused);
  list.like("dag_id", filter.dag_id_pattern);
  list.like("display_name", filter.dag_display_name_pattern);
  list.given(filter.tags_match_mode == "all"
                 ? "NOT EXISTS (SELECT 1 FROM json_each(?) WHERE value NOT IN (SELECT value FROM json_each(tags)))"
                 : "EXISTS (SELECT 1 FROM json_each(?) WHERE value IN (SELECT value FROM json_each(tags)))",
             filter.tags);
  list.given("EXISTS (SELECT 1 FROM json_each(?) WHERE lower(owners) LIKE '%' || lower(value) || '%')", filter.owners);
  list.equal("SELECT count(*) FROM dag_file WHERE path = file AND errors <> '[]'", filter.has_import_errors);
  list.equal(fmt::format("'{}'", only_bundle), filter.bundle_name);
  list.equal("NULL", filter.bundle_version);
  list.equal(fmt::format("CAST(EXISTS ({}) AS INTEGER)", triggers), filter.has_asset_schedule);
  list.given(
      fmt::format("EXISTS ({} AND lower(coalesce(name, '') || ' ' || coalesce(uri, '')) LIKE '%' || lower(?) || '%')",
                  triggers),
      filter.asset_dependency);
  if (const auto wanted = filter.is_favorite) {
    list.where(fmt::format("dag_id {} (SELECT dag_id FROM favorite WHERE username = ?)", *wanted ? "IN" : "NOT IN"),
               filter.username);
  }
  list.equal(of_latest_run("state"), filter.last_dag_run_state);
  Listing runs(store.database(), "run");
  runs.one_of("state", filter.dag_run_state);
  runs.range("start_date", filter.dag_run_start_date);
  runs.range("end_date", filter.dag_run_end_date);
  if (runs.filter_count() > 0) list.among("dag_id", runs);
  list.order(paging,
             {{"dag_id", "dag_id"},
              {"dag_display_name", "display_name"},
              {"next_dagrun", "NULL"},
              {"state", of_latest_run("state")},
              {"last_run_state", of_latest_run("state")},
              {"start_date", of_latest_run("start_date")},
              {"last_run_start_date", of_latest_run("start_date")}},
             "dag_id");
  return list.page<DagStatus>(paging);
}

Page<Tag> page_of_tags(Store& store, const DagScope& scope, const std::optional<std::string>& pattern,
                       const Paging& paging) {
  constexpr const char* uses = "dag JOIN dag_version USING (dag_id, version), json_each(tags)";
  Listing list(store.database(), fmt::format("(SELECT DISTINCT value AS name FROM {}) AS tag", uses));
  list.given(fmt::format("name IN (SELECT value FROM {} WHERE dag_id IN (SELECT value FROM json_each(?)))", uses),
             scope.dag_ids);
  list.like("name", pattern);
  list.order(paging, {{"name", "name"}}, "name");
  return list.page<Tag>(paging);
}

bool is_favorite(Store& store, const std::string& username, const DagStatus& dag) {
  return store.database()
      .first<int>("SELECT 1 FROM favorite WHERE username = ? AND dag_id = ?", username, dag.dag_id)
      .has_value();
}

void add_favorite(Store& store, const std::string& username, const DagStatus& dag) {
  store.database().execute("INSERT INTO favorite VALUES (?, ?) ON CONFLICT DO NOTHING", username, dag.dag_id);
}

bool remove_favorite(Store& store, const std::string& username, const DagStatus& dag) {
  return store.database().execute("DELETE FROM favorite WHERE username = ? AND dag_id = ?", username, dag.dag_id) > 0;
}

}  // namespace etesian
