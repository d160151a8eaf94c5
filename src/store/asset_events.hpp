#pragma once

#include "store/dag_scope.hpp"
#include "store/paging.hpp"
#include "store/store.hpp"

// Assets' updates, as the API lists them. One that a task made belongs to the task's DAG; any other is in every scope.
namespace etesian {

struct AssetEventFilter {
  std::optional<int> asset_id, source_map_index;
  std::optional<std::string> source_dag_id, source_task_id, source_run_id;
  Range<Instant> timestamp;
};
BOOST_DESCRIBE_STRUCT(AssetEventFilter, (),
                      (asset_id, source_map_index, source_dag_id, source_task_id, source_run_id, timestamp))

/// These two leave out the events of tests.
[[nodiscard]] Page<AssetEvent> page_of_asset_events(Store& store, const DagScope& scope, const AssetEventFilter& filter,
                                                    const Paging& paging);
[[nodiscard]] std::optional<AssetEvent> last_asset_event(Store& store, const DagScope& scope, const std::string& name,
                                                         const std::string& uri);

[[nodiscard]] std::optional<long long> asset_id_of(Store& store, const AssetEvent& event);
/// The runs that were made for it, by DAG.
[[nodiscard]] std::vector<Run> runs_triggered_by(Store& store, const DagScope& scope, const AssetEvent& event);
/// The id of the latest event that the run was made for; 0 if there is none.
[[nodiscard]] long long last_event_taken_by(Store& store, const RunKey& run);

/// An asset whose updates wait in a DAG's queue, and the time of the first of them.
struct AssetQueueEntry {
  std::string dag_id, name, uri;
  long long asset_id = 0;
  Instant created_at;
};
BOOST_DESCRIBE_STRUCT(AssetQueueEntry, (), (dag_id, name, uri, asset_id, created_at))

struct AssetQueueFilter {
  std::optional<std::string> dag_id;
  std::optional<int> asset_id;
  std::optional<Instant> before;
};

[[nodiscard]] std::vector<AssetQueueEntry> asset_queue_entries(Store& store, const DagScope& scope,
                                                               const AssetQueueFilter& filter);

}  // namespace etesian
