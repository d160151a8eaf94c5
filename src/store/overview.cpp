#include "store/overview.hpp"

namespace etesian {

std::vector<DagLine> dag_lines(Database& database) {
  return database.all<DagLine>(R"sql((
    SELECT dag_id, version, display_name, tags, is_paused, loaded_at,
      (SELECT state FROM run WHERE run.dag_id = dag.dag_id ORDER BY position DESC, run_id DESC LIMIT 1) AS latest_state,
      dag_id IN (SELECT dag_id FROM run WHERE state = 'running') AS is_running
    FROM dag JOIN dag_version USING (dag_id, version) LEFT JOIN dag_file ON path = file
    WHERE is_active = 1 OR dag_id IN (SELECT value FROM json_each(dag_ids))) AS line ORDER BY dag_id)sql");
}

std::vector<RunLine> run_lines(Database& database, const std::string& dag_id, int limit, int offset) {
  return database.all<RunLine>("run WHERE dag_id = ? ORDER BY position DESC, run_id DESC LIMIT ? OFFSET ?", dag_id,
                               limit, offset);
}

std::optional<RunLine> run_line(Database& database, const RunKey& run) {
  return database.first<RunLine>("run WHERE dag_id = ? AND run_id = ?", run.dag_id, run.run_id);
}

int count_runs(Database& database, const std::string& dag_id) {
  return database.first<int>("SELECT count(*) FROM run WHERE dag_id = ?", dag_id).value_or(0);
}

int count_later_runs(Database& database, const RunKey& run) {
  return database
      .first<int>(
          "SELECT count(*) FROM run WHERE dag_id = ?1"
          " AND (position, run_id) > (SELECT position, run_id FROM run WHERE dag_id = ?1 AND run_id = ?2)",
          run.dag_id, run.run_id)
      .value_or(0);
}

std::vector<StateLine> state_lines(Database& database, const RunKey& run) {
  return database.all<StateLine>("task_instance WHERE dag_id = ? AND run_id = ?", run.dag_id, run.run_id);
}

std::vector<TryLine> present_try_lines(Database& database, const RunKey& run) {
  return database.all<TryLine>("task_instance WHERE dag_id = ? AND run_id = ? ORDER BY task_id, map_index", run.dag_id,
                               run.run_id);
}

std::vector<TryLine> past_try_lines(Database& database, const RunKey& run) {
  return database.all<TryLine>("past_try WHERE dag_id = ? AND run_id = ? ORDER BY task_id, map_index, try_number",
                               run.dag_id, run.run_id);
}

std::vector<AssetLine> asset_lines(Database& database) {
  return database.all<AssetLine>(R"sql((
    SELECT DISTINCT dag_id, role = 'outlet' AS is_outlet, name, uri, alias
    FROM asset_use JOIN dag USING (dag_id, version) WHERE role IN ('outlet', 'trigger')) AS line)sql");
}

}  // namespace etesian
