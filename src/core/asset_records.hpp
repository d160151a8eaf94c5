#pragma once

#include "dag/dag.hpp"

namespace etesian {

/// An asset has been updated. If no task did it, the source's ids are empty.
struct AssetEvent {
  /// Later events have greater ids.
  long long id = 0;
  std::string name, uri, group;
  /// Both are JSON text.
  std::string asset_extra = "{}", extra = "{}";
  /// Those that it was sent through, sorted.
  Names aliases;
  Instant timestamp;
  std::string source_dag_id, source_run_id, source_task_id;
  int source_map_index = -1;
  std::optional<Instant> source_interval_start, source_interval_end;
  /// From `dags test`. It triggers nothing, and real runs never see it.
  bool is_test = false;
  std::optional<std::string> partition_key;
  /// That of the run that sent it, if the key is that run's too.
  std::optional<Instant> partition_date;
};
BOOST_DESCRIBE_STRUCT(AssetEvent, (),
                      (id, name, uri, group, asset_extra, extra, aliases, timestamp, source_dag_id, source_run_id,
                       source_task_id, source_map_index, source_interval_start, source_interval_end, is_test,
                       partition_key, partition_date))

/// An asset has been updated, once or more, since the DAG's last asset-triggered run.
struct QueuedAsset {
  std::string dag_id, name, uri;
  Names aliases;
  Instant created_at;
};
BOOST_DESCRIBE_STRUCT(QueuedAsset, (), (dag_id, name, uri, aliases, created_at))

/// A run was made for an event. This outlives the run, so that no later one takes the event again.
struct AssetDelivery {
  std::string dag_id;
  long long event_id = 0;
  std::string run_id;
};
BOOST_DESCRIBE_STRUCT(AssetDelivery, (), (dag_id, event_id, run_id))

/// What an attempt says of an asset: the extra of an outlet's event, or an event to send through an alias.
struct AssetReport {
  std::string name, uri;
  std::string extra = "{}";
  std::optional<std::string> alias;
  std::string group = "asset", asset_extra = "{}";
  /// The partitions of an outlet that the task has named. Each gets an event.
  Names partition_keys;
};
BOOST_DESCRIBE_STRUCT(AssetReport, (), (name, uri, extra, alias, group, asset_extra, partition_keys))

}  // namespace etesian
