#include "store/state_entries.hpp"

#include "store/listing.hpp"

namespace etesian {

Page<TaskStateEntry> page_of_task_state(Store& store, const DagScope& scope, const InstanceKey& task,
                                        const std::optional<std::string>& key, const Paging& paging) {
  Listing list(store.database(), "task_state");
  list.within(scope);
  list.where("dag_id = ? AND run_id = ? AND task_id = ? AND map_index = ?", task.dag_id, task.run_id, task.task_id,
             task.map_index);
  list.equal(R"("key")", key);
  list.order(paging, {}, R"("key")");
  return list.page<TaskStateEntry>(paging);
}

void put_task_state(Store& store, const TaskStateEntry& entry) { store.database().put("task_state", entry); }

void delete_task_state(Store& store, const InstanceKey& task, const std::optional<std::string>& key,
                       bool of_all_indexes) {
  store.database().execute(
      R"(DELETE FROM task_state WHERE dag_id = ? AND run_id = ? AND task_id = ?
         AND map_index = coalesce(?, map_index) AND "key" = coalesce(?, "key"))",
      task.dag_id, task.run_id, task.task_id, of_all_indexes ? std::nullopt : std::optional(task.map_index), key);
}

Page<AssetStateEntry> page_of_asset_state(Store& store, const std::string& name, const std::string& uri,
                                          const std::optional<std::string>& key, const Paging& paging) {
  Listing list(store.database(), "asset_state");
  list.where("name = ? AND uri = ?", name, uri);
  list.equal(R"("key")", key);
  list.order(paging, {}, R"("key")");
  return list.page<AssetStateEntry>(paging);
}

void put_asset_state(Store& store, const AssetStateEntry& entry) { store.database().put("asset_state", entry); }

void delete_asset_state(Store& store, const std::string& name, const std::string& uri,
                        const std::optional<std::string>& key) {
  store.database().execute(R"(DELETE FROM asset_state WHERE name = ? AND uri = ? AND "key" = coalesce(?, "key"))", name,
                           uri, key);
}

}  // namespace etesian
