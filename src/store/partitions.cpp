#include "store/partitions.hpp"

#include "store/event_log.hpp"
#include "store/listing.hpp"

namespace etesian {

void Store::apply_partition_changes(const PartitionChanges& changes) {
  for (const auto& [dag_id, event_id] : changes.unmapped) {
    database().execute("INSERT INTO unmapped_update VALUES (?, ?)", dag_id, event_id);
  }
  for (const auto& [dag_id, event_id] : changes.mapped) {
    database().execute("DELETE FROM unmapped_update WHERE dag_id = ? AND event_id = ?", dag_id, event_id);
  }
  for (const PendingPartition& partition : changes.pending) database().put("pending_partition", partition);
  for (const PendingPartition& partition : changes.closed) {
    database().execute("DELETE FROM pending_partition WHERE dag_id = ? AND partition_key = ?", partition.dag_id,
                       partition.partition_key);
  }
  for (const auto& [dag_id, event_id, run_id] : changes.deliveries) {
    database().execute("INSERT INTO partition_delivery VALUES (?, ?, ?)", dag_id, run_id, event_id);
  }
  for (const PartitionFault& fault : changes.faults) {
    put_logged_event(*this, {.event = std::string(name_of(fault.trouble)),
                             .owner = "scheduler",
                             .dag_id = fault.dag_id,
                             .extra = to_text(Json::object({{"cause", fault.text}}))});
  }
}

std::vector<AssetEvent> Store::unmapped_updates(const std::string& dag_id, int limit) {
  std::vector<AssetEvent> events;
  const auto keep = [&](AssetEvent& event) {
    if (limit > 0 && std::ssize(events) >= limit && event.timestamp != events.back().timestamp) return false;
    events.push_back(std::move(event));
    return true;
  };
  database().each<AssetEvent>("unmapped_update JOIN asset_event ON id = event_id WHERE dag_id = ? ORDER BY event_id",
                              keep, dag_id);
  return events;
}

std::optional<PendingPartition> Store::pending_partition(const std::string& dag_id, const std::string& key) {
  return database().first<PendingPartition>("pending_partition WHERE dag_id = ? AND partition_key = ?", dag_id, key);
}

std::vector<PendingPartition> Store::pending_partitions(const std::string& dag_id) {
  return database().all<PendingPartition>("pending_partition WHERE dag_id = ? ORDER BY created_at, partition_key",
                                          dag_id);
}

std::vector<Run> Store::runs_of_partition(const std::string& dag_id, Instant date) {
  return database().all<Run>("run WHERE dag_id = ? AND partition_date = ? AND is_test = 0", dag_id, date);
}

std::vector<Run> runs_by_partition(Store& store, const DagScope& scope, const std::string& dag_id,
                                   const PartitionChoice& choice) {
  Listing list(store.database(), "run");
  list.within(scope);
  list.where("dag_id = ? AND is_test = 0", dag_id);
  list.equal("run_id", choice.run_id);
  list.equal("partition_key", choice.key);
  list.range("partition_date", Range<Instant>{.gte = choice.from, .lte = choice.to});
  list.order({}, {}, "partition_date; run_id");
  return list.all<Run>();
}

std::optional<std::string> recent_partition_fault(Store& store, const std::string& dag_id) {
  return store.database().first<std::string>(
      "SELECT extra ->> 'cause' FROM event_log WHERE dag_id = ?1 AND event IN (SELECT value FROM json_each(?2))"
      " AND logged_at >= (SELECT coalesce(max(created_at), 0) FROM run WHERE dag_id = ?1) ORDER BY id DESC LIMIT 1",
      dag_id, names_of(PartitionTrouble{}));
}

}  // namespace etesian
