#pragma once

#include "loader/view_changes.hpp"
#include "ops/service_location.hpp"
#include "ops/wakeup.hpp"

// How commands reach the one writer of run state: the service if it is up, and otherwise the process that sent them.
namespace etesian {

/// Decides a command and applies it. Call it inside a transaction, as the writer.
Decision carry_out(const Command& command, Store& store, Instant now, const RunIdRule& run_ids);

/// Passes each stored command to `carry`, oldest first, and stores its answer. One that gets none stays in the queue.
void answer_queued(Store& store, const std::function<std::optional<Answer>(const Command&)>& carry);

/// Returns when the command has been carried out and committed. It is stored first, so it outlives a service that dies.
[[nodiscard]] Answer post_command(const Command& command, Store& store, const Settings& settings);
/// Submits through `post_command`.
[[nodiscard]] SubmitCommand command_poster(Store& store, const Settings& settings);

/// The runs that a command clears or marks, or whose callback it retries.
[[nodiscard]] std::vector<RunKey> runs_named_by(const Command& command, Store& store);

}  // namespace etesian
