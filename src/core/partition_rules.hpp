#pragma once

#include "core/history.hpp"

// From updates that have partition keys to the runs that they make.
namespace etesian {

/// Why the text cannot be a partition key, if it cannot.
[[nodiscard]] std::optional<std::string> fault_of_partition_key(std::string_view key);

/// The keys of a rollup's window that have not come.
[[nodiscard]] Names keys_lacking(const PartitionSource& source);
/// The assets that count as updated for this partition. Without a rollup, one update is enough.
[[nodiscard]] std::vector<QueuedAsset> updated_assets(const PendingPartition& partition);

/// Adds the events to the partitions that they were mapped to, and makes a run of each partition that then meets the
/// DAG's condition. `mapped` has an entry for each event. As in Airflow, `max_active_runs` only keeps those runs
/// queued.
void take_mapped_updates(const Dag& dag, const std::vector<AssetEvent>& events, const std::vector<MappedUpdate>& mapped,
                         History& history, Instant now, Changes& changes);

/// For a new version of a DAG. Drops the partitions that other mappers made, and judges the rest by its condition.
void review_pending_partitions(const Dag& dag, History& history, Instant now, Changes& changes);

/// The new runs of a backfill of these partitions. A partition that is run again keeps its earlier runs.
[[nodiscard]] std::vector<Run> backfill_runs_of_partitions(const Dag& dag, const Backfill& backfill,
                                                           const std::vector<ScheduledRun>& due, History& history,
                                                           Instant now);

}  // namespace etesian
