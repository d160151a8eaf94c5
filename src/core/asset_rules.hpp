#pragma once

#include "core/history.hpp"
#include "core/outcome.hpp"

// From a task's success to the runs that its outlets trigger.
namespace etesian {

struct Publication {
  /// The DAGs that are scheduled on the assets.
  Names consumers;
  /// A line for the task's log about each outlet that could not be resolved.
  Names warnings;
};

/// Adds an event for each outlet of a task that has succeeded, and queues it for the DAGs that it may trigger.
[[nodiscard]] Publication publish_outlets(const Task& task, const TaskInstance& instance, const Run& run,
                                          const Outcome& outcome, History& history, Instant now, Changes& changes);

/// Gives an event its id and time, adds it, and queues it for the DAGs that it may trigger, which are returned.
Names record_event(AssetEvent event, History& history, Instant now, Changes& changes);

/// Airflow 2 turns an alias in a schedule into the assets that have ever been sent through it, so any update of one
/// of those counts. In Airflow 3 only an update through the alias does.
[[nodiscard]] inline bool follows_alias_links(const Dag& dag) { return dag.dialect == 2; }

[[nodiscard]] bool is_met(const AssetCondition& condition, const std::vector<QueuedAsset>& queue);

/// If the DAG's queue meets its condition, adds one run that takes all of it. The caller sees to `max_active_runs`.
[[nodiscard]] bool trigger_from_assets(const Dag& dag, History& history, Instant now, Changes& changes);

}  // namespace etesian
