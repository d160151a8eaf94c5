#pragma once

#include "ops/submit.hpp"
#include "store/partitions.hpp"

// Choosing runs by their partitions, and clearing them.
namespace etesian {

/// A date that selects partitions. As in Airflow, a cron timetable reads the time as its own zone's, whatever offset is
/// written. For any other DAG it is read as usual, and is in `zone` if it has no offset.
[[nodiscard]] Instant partition_bound(const Dag& dag, std::string_view text, const TimeZone& zone);

/// Why the choice is not exactly one of runs named by id, a key, and dates in order.
[[nodiscard]] std::optional<std::string> fault_of_choice(const PartitionChoice& choice, bool names_runs = false);

/// Clears the runs' task instances: only those in `states`, if any are given.
[[nodiscard]] ClearTasks clear_runs_command(Store& store, const std::vector<Run>& runs,
                                            const std::vector<TaskState>& states);

struct ClearedPartitions {
  /// The runs that had a key or a date, and the task instances that will run again.
  long long runs = 0, tasks = 0;
};

/// Takes the key and the date from runs of one DAG.
ClearedPartitions clear_partitions(Store& store, const Submit& submit, const std::vector<Run>& runs, bool clears_tasks,
                                   bool dry_run);

}  // namespace etesian
