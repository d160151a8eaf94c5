#pragma once

#include <optional>
#include <string>

#include "base/described.hpp"
#include "base/instant.hpp"
#include "base/names.hpp"

// What tasks and watchers keep in the state stores. The scheduler never reads it. Each `value` is JSON text.
namespace etesian {

struct InstanceKey {
  std::string dag_id, run_id, task_id;
  int map_index = -1;

  bool operator==(const InstanceKey&) const = default;
};
BOOST_DESCRIBE_STRUCT(InstanceKey, (), (dag_id, run_id, task_id, map_index))

/// It outlasts its instance's retries and clears, and goes with its run.
struct TaskStateEntry {
  std::string dag_id, run_id, task_id;
  int map_index = -1;
  std::string key, value;
  Instant updated_at;
  /// After this a cleaning may delete it. Until one does, it is read as before.
  std::optional<Instant> expires_at;
};
BOOST_DESCRIBE_STRUCT(TaskStateEntry, (), (dag_id, run_id, task_id, map_index, key, value, updated_at, expires_at))

enum class StateWriter { ByTask, ByWatcher, ByApi };
constexpr auto names_of(StateWriter) { return std::to_array<std::string_view>({"task", "watcher", "api"}); }

struct AssetStateEntry {
  /// The asset's. One that only a test's DAG defines has no id.
  std::string name, uri;
  std::string key, value;
  Instant updated_at;
  StateWriter writer_kind = StateWriter::ByApi;
  std::optional<InstanceKey> writer;
};
BOOST_DESCRIBE_STRUCT(AssetStateEntry, (), (name, uri, key, value, updated_at, writer_kind, writer))

}  // namespace etesian
