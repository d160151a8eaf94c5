#pragma once

#include "protocol/state_entries.hpp"
#include "store/dag_scope.hpp"
#include "store/paging.hpp"
#include "store/store.hpp"

// The state stores of tasks and assets. Where `key` is optional, leaving it out means every key.
namespace etesian {

/// Sorted by key.
[[nodiscard]] Page<TaskStateEntry> page_of_task_state(Store& store, const DagScope& scope, const InstanceKey& task,
                                                      const std::optional<std::string>& key, const Paging& paging = {});
void put_task_state(Store& store, const TaskStateEntry& entry);
void delete_task_state(Store& store, const InstanceKey& task, const std::optional<std::string>& key,
                       bool of_all_indexes = false);

/// Sorted by key.
[[nodiscard]] Page<AssetStateEntry> page_of_asset_state(Store& store, const std::string& name, const std::string& uri,
                                                        const std::optional<std::string>& key,
                                                        const Paging& paging = {});
void put_asset_state(Store& store, const AssetStateEntry& entry);
void delete_asset_state(Store& store, const std::string& name, const std::string& uri,
                        const std::optional<std::string>& key);

}  // namespace etesian
