#pragma once

#include "explain/reasons.hpp"

namespace etesian {

/// What a partition lacks: "an update of 'rates' and 2 more keys of 'orders' ('03' and '04')".
[[nodiscard]] std::string lack_of(const Dag& dag, const PendingPartition& partition);

/// Why a DAG that is scheduled on partitions of assets makes no run now.
[[nodiscard]] Reason reason_of_partitions(Store& store, const Dag& dag);

}  // namespace etesian
