#pragma once

#include "core/history.hpp"

// SLAs and deadlines: when a run is looked at, and who is told if it is late.
namespace etesian {

/// Adds a new run's deadline timers: one for each deadline, and for a scheduled run one for each distinct `sla`.
void set_deadlines(const Run& run, const Dag& dag, Changes& changes);

/// When a run is queued again, restarts each deadline that counts from its queueing and has not yet passed.
void restart_deadlines(const Run& run, const Dag& dag, History& history, Instant now, Changes& changes);

/// A run that has succeeded in time is not late, even if it is cleared afterwards.
void cancel_deadlines(const Run& run, const Dag& dag, History& history, Changes& changes);

struct Lateness {
  /// The callbacks to make; none if the deadline timer was met.
  Names callbacks;
  /// The tasks that missed their `sla`.
  std::vector<TaskInstance> tasks;
};

/// Compares end times with the deadline, so the verdict is the same if the timer fires late, as after a restart.
[[nodiscard]] Lateness judge_deadline(const DeadlineTimer& timer, History& history);

}  // namespace etesian
