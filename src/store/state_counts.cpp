#include "store/state_counts.hpp"

#include "store/database.hpp"

#include <map>

namespace etesian {

void keep_state_counts(Database& database, const Changes& changes) {
  // With the run's new state, if it was itself written.
  std::map<std::pair<std::string_view, std::string_view>, std::optional<RunState>> touched;
  for (const auto* tasks : {&changes.tasks, &changes.dropped}) {
    for (const TaskInstance& task : *tasks) touched.try_emplace({task.dag_id, task.run_id});
  }
  for (const Run& run : changes.runs) touched[{run.dag_id, run.run_id}] = run.state;

  for (const auto& [key, written] : touched) {
    const auto& [dag_id, run_id] = key;
    const std::optional<RunState> state =
        written ? written
                : database.first<RunState>("SELECT state FROM run WHERE dag_id = ? AND run_id = ?", dag_id, run_id);
    const bool has_ended = state && is_finished(*state);
    if (written || has_ended) database.execute("DELETE FROM tally WHERE dag_id = ? AND run_id = ?", dag_id, run_id);
    if (!has_ended) continue;
    database.execute(
        "INSERT INTO tally SELECT dag_id, run_id, state, count(*), max(end_date) FROM task_instance"
        " WHERE dag_id = ? AND run_id = ? GROUP BY dag_id, run_id, state",
        dag_id, run_id);
  }
}

}  // namespace etesian
