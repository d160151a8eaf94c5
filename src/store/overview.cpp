#include "store/overview.hpp"

#include "store/database.hpp"

namespace etesian {

std::vector<DagLine> dag_lines(Store& store, const DagScope& scope) {
  std::vector<DagLine> lines = store.database().all<DagLine>(R"sql((
    SELECT dag_id, version, display_name, tags, is_paused, loaded_at,
      (SELECT state FROM run WHERE run.dag_id = dag.dag_id ORDER BY position DESC, run_id DESC LIMIT 1) AS latest_state,
      dag_id IN (SELECT dag_id FROM run WHERE state = 'running') AS is_running
    FROM dag JOIN dag_version USING (dag_id, version) LEFT JOIN dag_file ON path = file
    WHERE is_active = 1 OR dag_id IN (SELECT value FROM json_each(dag_ids))) AS line ORDER BY dag_id)sql");
  std::erase_if(lines, [&](const DagLine& line) { return !scope.contains(line.dag_id); });
  return lines;
}

std::string display_name(Store& store, const DagScope& scope, const std::string& dag_id) {
  constexpr const char* sql = "SELECT display_name FROM dag JOIN dag_version USING (dag_id, version) WHERE dag_id = ?";
  return store.database().first<std::string>(sql, scope.id_if_inside(dag_id)).value_or(dag_id);
}

std::optional<VersionLine> version_line(Store& store, const DagScope& scope, const std::string& dag_id,
                                        const std::string& version) {
  return store.database().first<VersionLine>("dag_version WHERE dag_id = ? AND version = ?", scope.id_if_inside(dag_id),
                                             version);
}

Names versions_in_run(Store& store, const DagScope& scope, const RunKey& run) {
  return store.database().all<std::string>(
      "SELECT version FROM dag_version WHERE dag_id = ?1 AND version IN"
      " (SELECT dag_version FROM task_instance WHERE dag_id = ?1 AND run_id = ?2) ORDER BY number",
      scope.id_if_inside(run.dag_id), run.run_id);
}

std::optional<FileLine> file_line(Store& store, const DagScope& scope, const DagStatus& dag) {
  return scope.contains(dag.dag_id) ? store.database().first<FileLine>("dag_file WHERE path = ?", dag.file)
                                    : std::nullopt;
}

std::vector<RunLine> run_lines(Store& store, const DagScope& scope, const std::string& dag_id, int limit, int offset) {
  return store.database().all<RunLine>("run WHERE dag_id = ? ORDER BY position DESC, run_id DESC LIMIT ? OFFSET ?",
                                       scope.id_if_inside(dag_id), limit, offset);
}

std::optional<RunLine> run_line(Store& store, const DagScope& scope, const RunKey& run) {
  return store.database().first<RunLine>("run WHERE dag_id = ? AND run_id = ?", scope.id_if_inside(run.dag_id),
                                         run.run_id);
}

int count_runs(Store& store, const DagScope& scope, const std::string& dag_id) {
  return store.database()
      .first<int>("SELECT count(*) FROM run WHERE dag_id = ?", scope.id_if_inside(dag_id))
      .value_or(0);
}

int count_later_runs(Store& store, const DagScope& scope, const RunKey& run) {
  return store.database()
      .first<int>(
          "SELECT count(*) FROM run WHERE dag_id = ?1"
          " AND (position, run_id) > (SELECT position, run_id FROM run WHERE dag_id = ?1 AND run_id = ?2)",
          scope.id_if_inside(run.dag_id), run.run_id)
      .value_or(0);
}

std::vector<StateLine> state_lines(Store& store, const DagScope& scope, const RunKey& run) {
  return store.database().all<StateLine>("task_instance WHERE dag_id = ? AND run_id = ?",
                                         scope.id_if_inside(run.dag_id), run.run_id);
}

std::vector<TryLine> present_try_lines(Store& store, const DagScope& scope, const RunKey& run) {
  return store.database().all<TryLine>("task_instance WHERE dag_id = ? AND run_id = ? ORDER BY task_id, map_index",
                                       scope.id_if_inside(run.dag_id), run.run_id);
}

std::vector<TryLine> past_try_lines(Store& store, const DagScope& scope, const RunKey& run) {
  return store.database().all<TryLine>(
      "past_try WHERE dag_id = ? AND run_id = ? ORDER BY task_id, map_index, try_number",
      scope.id_if_inside(run.dag_id), run.run_id);
}

std::vector<AssetLine> asset_lines(Store& store, const DagScope& scope) {
  std::vector<AssetLine> lines = store.database().all<AssetLine>(R"sql((
    SELECT DISTINCT dag_id, role = 'outlet' AS is_outlet, name, uri, alias
    FROM asset_use JOIN dag USING (dag_id, version) WHERE role IN ('outlet', 'trigger')) AS line)sql");
  std::erase_if(lines, [&](const AssetLine& line) { return !scope.contains(line.dag_id); });
  return lines;
}

}  // namespace etesian
