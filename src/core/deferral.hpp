#pragma once

#include "core/outcome.hpp"

// A try that pauses between two attempts. What the second needs is in TaskInstance::resume (docs/protocol.md).
namespace etesian {

/// Each run of a trigger is an attempt of the deferred task, so it is stopped and recovered like any other. It doesn't
/// count towards `parallelism`, and its id ends with this.
constexpr std::string_view trigger_suffix = "-trigger";

[[nodiscard]] inline bool is_trigger(std::string_view attempt_id) { return attempt_id.ends_with(trigger_suffix); }

[[nodiscard]] inline bool has_own_process(const TaskInstance& task) {
  return task.attempt_id && !is_trigger(*task.attempt_id);
}

/// Whether a wait ends at its `at` whatever else happens, rather than by its sensor's settings.
[[nodiscard]] inline bool is_deferral(const Condition& condition) {
  return condition.kind == Awaited::Trigger || condition.kind == Awaited::Approval;
}

/// Sets `condition.at` to the time at which a trigger or an approval, requested at `asked`, times out.
void set_deadline(Condition& condition, const Dag& dag, const TaskInstance& task, Instant asked);

/// The `resume` to store when a trigger has ended. Nothing if the trigger ended the task itself, or must run again.
[[nodiscard]] std::optional<Json> resumption_after(const Condition& condition, const Outcome& trigger_outcome);
/// The try's outcome when its trigger ends it. A trigger reports a TaskFailedEvent as `Fatal`, since `Failed` means
/// that the trigger itself broke. This turns that into `Failed`, so that the task may still be retried.
[[nodiscard]] Outcome ending_by_trigger(Outcome trigger_outcome);
[[nodiscard]] Json resumption_at_timeout(const Condition& condition, const Dag& dag);
/// A `resume`: the deferral's method and kwargs, added to `members`, which say how the wait ended.
[[nodiscard]] Json resumption(const Condition& condition, Json members);

}  // namespace etesian
