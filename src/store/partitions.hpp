#pragma once

#include "store/dag_scope.hpp"
#include "store/store.hpp"

namespace etesian {

/// Every member that is given must match. The dates are those of partitions, and both are included.
struct PartitionChoice {
  std::optional<std::string> run_id, key;
  std::optional<Instant> from, to;
};

/// Real runs, by partition date and then by id.
[[nodiscard]] std::vector<Run> runs_by_partition(Store& store, const DagScope& scope, const std::string& dag_id,
                                                 const PartitionChoice& choice);

/// What the event log says of the last updates that made no run, if that was since the DAG's last run was made.
[[nodiscard]] std::optional<std::string> recent_partition_fault(Store& store, const std::string& dag_id);

}  // namespace etesian
