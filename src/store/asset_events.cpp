#include "store/asset_events.hpp"

#include "store/listing.hpp"

namespace etesian {
namespace {

Listing real_asset_events(Store& store, const DagScope& scope) {
  Listing list(store.database(), "asset_event");
  list.where("is_test = 0");
  list.given("source_dag_id = '' OR source_dag_id IN (SELECT value FROM json_each(?))", scope.dag_ids);
  return list;
}

}  // namespace

Page<AssetEvent> page_of_asset_events(Store& store, const DagScope& scope, const AssetEventFilter& filter,
                                      const Paging& paging) {
  Listing list = real_asset_events(store, scope);
  list.given("(name, uri) IN (SELECT name, uri FROM asset WHERE asset.id = ?)", filter.asset_id);
  list.equal("source_dag_id", filter.source_dag_id);
  list.equal("source_task_id", filter.source_task_id);
  list.equal("source_run_id", filter.source_run_id);
  list.equal("source_map_index", filter.source_map_index);
  list.range("timestamp", filter.timestamp);
  std::map<std::string, std::string> orders;
  for (const char* name : {"id", "timestamp", "source_dag_id", "source_task_id", "source_run_id", "source_map_index"})
    orders[name] = name;
  list.order(paging, orders, "id");
  return list.page<AssetEvent>(paging);
}

std::optional<AssetEvent> last_asset_event(Store& store, const DagScope& scope, const std::string& name,
                                           const std::string& uri) {
  Listing list = real_asset_events(store, scope);
  list.where("name = ? AND uri = ?", name, uri);
  list.order({}, {}, "id DESC");
  const std::vector<AssetEvent> last = list.rows<AssetEvent>({.limit = 1});
  return last.empty() ? std::nullopt : std::optional(last.front());
}

std::optional<long long> asset_id_of(Store& store, const AssetEvent& event) {
  return store.database().first<long long>("SELECT id FROM asset WHERE name = ? AND uri = ?", event.name, event.uri);
}

std::vector<Run> runs_triggered_by(Store& store, const DagScope& scope, const AssetEvent& event) {
  Listing list(store.database(), "run");
  list.within(scope);
  list.where(
      "(dag_id, run_id) IN (SELECT dag_id, run_id FROM asset_delivery WHERE event_id = ?"
      " UNION ALL SELECT dag_id, run_id FROM partition_delivery WHERE event_id = ?)",
      event.id, event.id);
  list.order({}, {}, "dag_id");
  return list.all<Run>();
}

long long last_event_taken_by(Store& store, const RunKey& run) {
  return store.database()
      .first<long long>(
          "SELECT event_id FROM asset_delivery WHERE dag_id = ?1 AND run_id = ?2 UNION ALL"
          " SELECT event_id FROM partition_delivery WHERE dag_id = ?1 AND run_id = ?2 ORDER BY 1 DESC LIMIT 1",
          run.dag_id, run.run_id)
      .value_or(0);
}

std::vector<AssetQueueEntry> asset_queue_entries(Store& store, const DagScope& scope, const AssetQueueFilter& filter) {
  Listing list(
      store.database(),
      "(SELECT dag_id, name, uri, id AS asset_id, min(asset_queue.created_at) AS created_at"
      " FROM asset_queue JOIN asset USING (name, uri) GROUP BY dag_id, name, uri, id ORDER BY dag_id, id) AS queued");
  list.within(scope);
  list.equal("dag_id", filter.dag_id);
  list.equal("asset_id", filter.asset_id);
  list.given("created_at < ?", filter.before);
  return list.all<AssetQueueEntry>();
}

}  // namespace etesian
