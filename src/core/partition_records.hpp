#pragma once

#include "core/asset_records.hpp"

namespace etesian {

/// An asset's event that has yet to be put to the mappers of a partitioned DAG.
struct UnmappedUpdate {
  std::string dag_id;
  long long event_id = 0;
};
BOOST_DESCRIBE_STRUCT(UnmappedUpdate, (), (dag_id, event_id))

/// What one asset has given towards a partition.
struct PartitionSource {
  std::string name, uri;
  Names aliases;
  /// The asset's own keys that have come, sorted.
  Names keys;
  MappedKey rule;
};
BOOST_DESCRIBE_STRUCT(PartitionSource, (), (name, uri, aliases, keys, rule))

/// A key that updates have been mapped to, and whose run waits for more. It is deleted when the run is made.
struct PendingPartition {
  std::string dag_id, partition_key;
  /// The digest of the mappers that made it.
  std::string mappers;
  std::optional<Instant> carried_date;
  std::vector<PartitionSource> sources;
  std::vector<long long> event_ids;
  Instant created_at;
};
BOOST_DESCRIBE_STRUCT(PendingPartition, (),
                      (dag_id, partition_key, mappers, carried_date, sources, event_ids, created_at))

/// Why updates make no run of a partitioned DAG. The names are those of the event log, and the first three Airflow's.
enum class PartitionTrouble { NoKey, NotMapped, TooManyKeys, Dropped };
constexpr auto names_of(PartitionTrouble) {
  return std::to_array<std::string_view>({"missing partition key", "failed to map partition_key",
                                          "partition fan-out exceeded", "pending partitions dropped"});
}

struct PartitionFault {
  std::string dag_id;
  PartitionTrouble trouble = PartitionTrouble::NoKey;
  std::string text;
};

struct PartitionChanges {
  /// The second are deleted.
  std::vector<UnmappedUpdate> unmapped, mapped;
  /// The second are deleted.
  std::vector<PendingPartition> pending, closed;
  std::vector<AssetDelivery> deliveries;
  std::vector<PartitionFault> faults;
};

}  // namespace etesian
