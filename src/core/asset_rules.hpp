#pragma once

#include "core/history.hpp"

// From a task's success to the runs that its outlets trigger.
namespace etesian {

struct Publication {
  /// The DAGs whose queues have grown.
  Names consumers;
  /// A line for the task's log about each outlet that could not be resolved.
  Names warnings;
};

/// Adds an event for each outlet of a task that has succeeded, and queues it for the DAGs that it may trigger.
[[nodiscard]] Publication publish_outlets(const Task& task, const TaskInstance& instance, const Run& run,
                                          const std::vector<AssetReport>& reports, History& history, Instant now,
                                          Changes& changes);

/// If the DAG's queue meets its condition, adds one run that takes all of it. The caller sees to `max_active_runs`.
[[nodiscard]] bool trigger_from_assets(const Dag& dag, History& history, Instant now, Changes& changes);

}  // namespace etesian
