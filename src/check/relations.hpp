#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "dag/dag.hpp"

// How a task bears on other tasks and other DAGs, beyond its edges. `task` is an element of a document's `tasks`.
namespace etesian::check {

/// A short circuit skips everything below it, or as `ShortCircuitDirect` only its children.
enum class Skips { Nothing, Branch, ShortCircuit, ShortCircuitDirect };
constexpr auto names_of(Skips) {
  return std::to_array<std::string_view>({"nothing", "branch", "short_circuit", "short_circuit_direct"});
}

enum class ExternalKind { Sensor, Trigger, Marker };
constexpr auto names_of(ExternalKind) { return std::to_array<std::string_view>({"sensor", "trigger", "marker"}); }

/// What a sensor waits for, a trigger starts or a marker clears. Any of the ids may be a template.
struct ExternalRef {
  ExternalKind kind = ExternalKind::Sensor;
  std::string dag_id;
  Names task_ids;
  std::optional<std::string> group_id;
  /// How long before its own logical date a sensor looks. Nothing if code decides.
  std::optional<Duration> delta;
  /// Whether a trigger waits for the run that it starts.
  bool waits = false;
  /// Whether a sensor that times out is skipped, and not failed.
  bool gives_up = false;
  Names allowed_states{"success"};
};
BOOST_DESCRIBE_STRUCT(ExternalRef, (), (kind, dag_id, task_ids, group_id, delta, waits, gives_up, allowed_states))

[[nodiscard]] Skips skips_of(const Json& task);
[[nodiscard]] std::optional<ExternalRef> external_of(const Json& task);

/// Whether an id is known only when its task runs.
[[nodiscard]] bool is_template(std::string_view text);

}  // namespace etesian::check
