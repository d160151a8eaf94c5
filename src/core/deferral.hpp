#pragma once

#include "core/outcome.hpp"

// A try that pauses between two attempts. What the second needs is in TaskInstance::resume (docs/protocol.md).
namespace etesian {

/// Each run of a trigger is an attempt of the deferred task, so it is stopped and recovered like any other. It holds no
/// slot, and its id ends with this.
constexpr std::string_view trigger_suffix = "-trigger";

[[nodiscard]] inline bool is_trigger(std::string_view attempt_id) { return attempt_id.ends_with(trigger_suffix); }

[[nodiscard]] inline bool has_own_process(const TaskInstance& task) {
  return task.attempt_id && !is_trigger(*task.attempt_id);
}

/// Whether a wait ends at its `at` whatever else happens, rather than by its sensor's settings.
[[nodiscard]] inline bool is_deferral(const Condition& condition) {
  return condition.kind == Awaited::Trigger || condition.kind == Awaited::Approval;
}

/// Fixes when a trigger or an approval that was asked for at `asked` gives up.
void set_deadline(Condition& condition, const Dag& dag, const TaskInstance& task, Instant asked);

/// The `resume` that follows the end of a trigger's run, or nothing if the trigger has ended the task or must run
/// again.
[[nodiscard]] std::optional<Json> resumption_after(const Condition& condition, const Outcome& trigger_outcome);
/// How the try ends when its trigger has ended it. A trigger says `Fatal` for a TaskFailedEvent, since `Failed` is its
/// own failure, but the task may still be retried.
[[nodiscard]] Outcome ending_by_trigger(Outcome trigger_outcome);
[[nodiscard]] Json resumption_at_timeout(const Condition& condition, const Dag& dag);
/// `members` say how the wait ended.
[[nodiscard]] Json resumption(const Condition& condition, Json members);

}  // namespace etesian
