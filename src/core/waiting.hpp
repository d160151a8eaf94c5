#pragma once

#include "core/agenda.hpp"
#include "core/history.hpp"
#include "core/outcome.hpp"

namespace etesian {

struct Poke {
  /// Nothing while the wait goes on.
  std::optional<Outcome> outcome;
  /// When to look again even if nothing happens, as at a timeout.
  std::optional<Instant> look_again;
  /// The changes that could end the wait.
  std::vector<Topic> topics;
};

/// A rescheduled sensor's timeout spans its tries. Any other wait's starts with its try.
[[nodiscard]] Instant timeout_counts_from(const TaskInstance& task, const Condition& condition, Instant now);

/// Checks a condition that a task has waited for `since`; it doesn't handle triggers or approvals. `task_timeout` is
/// the task's `execution_timeout`. `has_file` is the answer of a file sensor's search, if one has just come.
[[nodiscard]] Poke examine(const Condition& condition, int dialect, Instant since, std::optional<Duration> task_timeout,
                           History& history, std::optional<bool> has_file, Instant now);

/// What an external sensor looks at in each run: tasks' ids, or "" for the run itself. `dag` is null if it is unknown.
[[nodiscard]] Names targets_of(const Condition& condition, const Dag* dag);
/// Whether one of those is as the sensor wants it.
[[nodiscard]] bool is_satisfied(const Condition& condition, const Run& run, const std::string& target,
                                History& history);

}  // namespace etesian
