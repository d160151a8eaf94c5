#pragma once

#include "protocol/state_entries.hpp"
#include "store/listing.hpp"
#include "store/store.hpp"

// For the store's own use: what the lists of task instances and of approvals share.
namespace etesian {

/// Lets the list be ordered by the `operator_name` of its task instance `t`, which only the DAG knows.
void join_operators(Listing& list, const std::string& from, Store& store, const std::optional<std::string>& dag_id);
/// Lists sort only keys. This reads the instances that they name.
[[nodiscard]] std::vector<TaskInstance> instances_at(Store& store, const std::vector<InstanceKey>& keys);

}  // namespace etesian
