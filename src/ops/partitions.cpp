#include "ops/partitions.hpp"

#include "base/text.hpp"

namespace etesian {

Instant partition_bound(const Dag& dag, std::string_view text, const TimeZone& zone) {
  const Partitioning& rules = dag.partitioning;
  if (!rules.is_partitioned || !rules.timezone) return parse_instant(text, zone).value();
  constexpr size_t length_of_date = 10;
  text = trim(text);
  const std::string_view wall_clock = text.substr(0, text.find_first_of("Zz+-", length_of_date));
  return parse_instant(wall_clock, find_time_zone(*rules.timezone).value()).value();
}

std::optional<std::string> fault_of_choice(const PartitionChoice& choice, bool names_runs) {
  const int ways = (choice.run_id || names_runs ? 1 : 0) + (choice.key ? 1 : 0) + (choice.from || choice.to ? 1 : 0);
  if (ways != 1) return "choose the runs in exactly one way: by id, by partition key, or by partition dates";
  if (choice.from && choice.to && *choice.from > *choice.to) return "the first partition date is after the last";
  return std::nullopt;
}

ClearTasks clear_runs_command(Store& store, const std::vector<Run>& runs, const std::vector<TaskState>& states) {
  ClearTasks command;
  for (const Run& run : runs) {
    Selection& selection = command.selections.emplace_back(Selection{run.key(), {}, states});
    for (const TaskInstance& task : store.tasks(run.key())) selection.task_ids.push_back(task.task_id);
  }
  return command;
}

ClearedPartitions clear_partitions(Store& store, const Submit& submit, const std::vector<Run>& runs, bool clears_tasks,
                                   bool dry_run) {
  ClearedPartitions cleared;
  ClearPartitions command{.clears_tasks = clears_tasks};
  for (const Run& run : runs) {
    command.runs.push_back(run.key());
    if (run.partition_key || run.partition_date) ++cleared.runs;
    if (clears_tasks) cleared.tasks += std::ssize(store.tasks(run.key()));
  }
  if (!dry_run && !runs.empty()) submit(command);
  return cleared;
}

}  // namespace etesian
