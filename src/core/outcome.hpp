#pragma once

#include "core/records.hpp"
#include "dag/assets.hpp"

namespace etesian {

enum class Ending {
  Success,
  Skipped,
  Failed,
  /// Failed, and no retry could help.
  Fatal,
  Reschedule,
  Wait,
  /// Lost along with its runner. The try is spent, but the task is not at fault, so a retry needs no pause.
  Interrupted,
  /// Known never to have started, so nothing is spent.
  NotStarted,
  /// A trigger has given its event.
  Fired,
};
constexpr auto names_of(Ending) {
  return std::to_array<std::string_view>(
      {"success", "skipped", "failed", "fatal", "reschedule", "wait", "interrupted", "not_started", "fired"});
}

enum class SensorMode { Poke, Reschedule, Deferred };
constexpr auto names_of(SensorMode) { return std::to_array<std::string_view>({"poke", "reschedule", "deferred"}); }

struct Sensor {
  SensorMode mode = SensorMode::Poke;
  Duration poke_interval = std::chrono::minutes(1);
  std::optional<Duration> timeout;
  bool soft_fail = false, never_fail = false;
};
BOOST_DESCRIBE_STRUCT(Sensor, (), (mode, poke_interval, timeout, soft_fail, never_fail))

enum class Awaited { Time, File, External, Run, Trigger, Approval };
constexpr auto names_of(Awaited) {
  return std::to_array<std::string_view>({"time", "file", "external", "run", "trigger", "approval"});
}

/// How a try goes on after a wait. `kwargs`, `arguments`, `secrets` and `event` are JSON text.
struct Deferral {
  std::string method, kwargs = "{}";
  /// The trigger's.
  std::string classpath, arguments = "{}";
  std::optional<Duration> timeout;
  /// What the method is given after a wait that the engine does itself.
  std::string event = "null";
  /// The secrets in `arguments`, which the trigger's log must mask, however long after the task it runs.
  std::optional<std::string> secrets;
};
BOOST_DESCRIBE_STRUCT(Deferral, (), (method, kwargs, classpath, arguments, timeout, event, secrets))

/// What a sensor waits for; docs/protocol.md says which members go with which kind.
struct Condition {
  Awaited kind = Awaited::Time;
  Sensor sensor;
  std::optional<Instant> at;
  std::string pattern;
  bool recursive = false;
  std::string dag_id, run_id;
  std::vector<Instant> logical_dates;
  Names task_ids;
  std::optional<std::string> group_id;
  Names allowed_states, failed_states, skipped_states;
  bool check_existence = false;
  /// Its description for messages, with secrets masked.
  std::optional<std::string> label;
  std::optional<Deferral> deferral;
  /// An approval's.
  std::string subject;
  /// It was worked out from what can change, such as a Variable.
  bool can_change = false;
};
BOOST_DESCRIBE_STRUCT(Condition, (),
                      (kind, sensor, at, pattern, recursive, dag_id, run_id, logical_dates, task_ids, group_id,
                       allowed_states, failed_states, skipped_states, check_existence, label, deferral, subject,
                       can_change))

/// "task 'load' of DAG 'daily' for 2024-03-05T00:00:00+00:00"
[[nodiscard]] std::string describe(const Condition& condition);

/// How an attempt ended: the protocol's *result*.
struct Outcome {
  Ending outcome = Ending::Failed;
  std::string error;
  std::vector<std::pair<std::string, std::string>> xcoms;
  Names skip;
  std::optional<Instant> reschedule_at;
  std::optional<Condition> wait;
  /// When the process ended, which can be long before the scheduler hears of it.
  std::optional<Instant> ended_at;
  std::optional<int> length;
  std::vector<AssetReport> asset_events;
  /// JSON text.
  std::string event;
  /// `fields` and `map_label`, if it got as far as rendering its templates.
  Json rendered;
  /// The outlets that the task ended with, if they are not those of its DAG's document.
  std::optional<std::vector<AssetRef>> outlets;
  /// When a worker began it, by that worker's clock. It may have waited in a queue since its launch.
  std::optional<Instant> started_at;
  /// With `Failed`, if the task has a retry policy.
  std::optional<RetryDecision> retry_decision;
  /// From the callback that works out a run's deadline, if it found one.
  std::optional<Instant> due_at;
};
BOOST_DESCRIBE_STRUCT(Outcome, (),
                      (outcome, error, xcoms, skip, reschedule_at, wait, ended_at, length, asset_events, event,
                       rendered, outlets, started_at, retry_decision, due_at))

}  // namespace etesian
