#pragma once

#include "store/listing.hpp"
#include "store/store.hpp"

// For the store's own use: what the lists of task instances and of approvals share.
namespace etesian {

struct InstanceKey {
  std::string dag_id, run_id, task_id;
  int map_index = -1;
};
BOOST_DESCRIBE_STRUCT(InstanceKey, (), (dag_id, run_id, task_id, map_index))

/// Lets the list be ordered by the `operator_name` of its task instance `t`, which only the DAG knows.
void join_operators(Listing& list, const std::string& from, Store& store, const std::optional<std::string>& dag_id);
/// Lists sort only keys. This reads the instances that they name.
[[nodiscard]] std::vector<TaskInstance> instances_at(Store& store, const std::vector<InstanceKey>& keys);

}  // namespace etesian
