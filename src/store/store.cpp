#include "store/store.hpp"

#include "core/run_records.hpp"
#include "store/change_feed.hpp"
#include "store/database.hpp"
#include "store/dialects.hpp"
#include "store/state_counts.hpp"
#include "store/state_entries.hpp"

// Runs and what belongs to them.
namespace etesian {

Store::Store(const Path& file, Sees sees, int default_pool_slots, Vault::Passphrases passphrases,
             std::optional<ServerAddress> server)
    : shared_(new Shared{std::make_shared<Database>(file, std::move(server)),
                         Vault(file.parent_path() / "etesian.key", std::move(passphrases))}),
      sees_tests_(sees == Sees::AllRuns) {
  migrate(database(), default_pool_slots);
}

const std::optional<ServerAddress>& Store::server() const { return shared_->database->server(); }

Store Store::without_tests() const {
  Store view = *this;
  view.sees_tests_ = false;
  return view;
}

void Store::apply(const Changes& changes) {
  for (const std::string& dag_id : changes.deleted_dags) {
    // Without its record the file is read again, so a DAG that is still in the folder comes back, as in Airflow.
    database().execute("DELETE FROM dag_file WHERE path IN (SELECT file FROM dag WHERE dag_id = ?)", dag_id);
    for (const char* table : {"run", "backfill", "asset_use", "asset_queue", "asset_delivery", "unmapped_update",
                              "pending_partition", "dag_version", "dag_dialect", "airflow_import", "dag"}) {
      database().execute(fmt::format("DELETE FROM {} WHERE dag_id = ?", table), dag_id);
    }
    database().execute("DELETE FROM dag_source WHERE NOT EXISTS (SELECT 1 FROM dag_version WHERE source = digest)");
    shared_->parsed.erase(dag_id);
  }
  for (const RunKey& key : changes.deleted_runs) delete_run(key);
  for (const std::string& name : changes.deleted_pools) database().execute("DELETE FROM pool WHERE name = ?", name);
  for (const DagStatus& status : changes.dags) {
    database().put("dag", status);
    if (!status.is_active) shared_->parsed.erase(status.dag_id);
  }
  for (const Pool& pool : changes.pools) database().put("pool", pool);
  for (const Backfill& backfill : changes.backfills) database().put("backfill", backfill);
  for (const Run& run : changes.runs) {
    if (!run.is_test && run.state == RunState::Queued) {
      database().execute("DELETE FROM run WHERE dag_id = ? AND run_id = ? AND is_test = 1", run.dag_id, run.run_id);
    }
    database().put("run", run);
  }
  for (const TaskInstance& task : changes.past_tries) database().put("past_try", task);
  for (const TaskInstance& task : changes.tasks) {
    database().put("task_instance", task);
    if (shared_->clears_state && task.state == TaskState::Success)
      delete_task_state(*this, {task.dag_id, task.run_id, task.task_id, task.map_index}, std::nullopt);
  }
  for (const TaskInstance& task : changes.dropped) {
    database().execute("DELETE FROM task_instance WHERE dag_id = ? AND run_id = ? AND task_id = ? AND map_index = ?",
                       task.dag_id, task.run_id, task.task_id, task.map_index);
  }
  for (const TaskInstance& task : changes.restarted) {
    database().execute("DELETE FROM xcom WHERE dag_id = ? AND run_id = ? AND task_id = ? AND map_index = ?",
                       task.dag_id, task.run_id, task.task_id, task.map_index);
  }
  for (const XCom& xcom : changes.xcoms) put_xcom(xcom);
  for (const Callback& callback : changes.callbacks) database().put("callback", callback);
  for (const Approval& approval : changes.approvals) database().put("approval", approval);
  for (const Rendered& rendered : changes.rendered) database().put("rendered", rendered);
  apply_asset_changes(changes);
  apply_partition_changes(changes.partitions);
  apply_deadline_changes(changes);
  pin_dialects_of_runs(*this, changes.runs);
  keep_state_counts(database(), changes);
  note_changes(database(), changes);
}

std::optional<Run> Store::run(const RunKey& key) {
  return database().first<Run>("run WHERE dag_id = ? AND run_id = ? AND is_test <= ?", key.dag_id, key.run_id,
                               sees_tests_);
}

std::optional<Run> Store::run_at(const std::string& dag_id, Instant logical_date) {
  return database().first<Run>(
      "run WHERE dag_id = ? AND position = ? AND logical_date IS NOT NULL AND is_test <= ? ORDER BY created_at DESC",
      dag_id, logical_date, sees_tests_);
}

std::optional<Run> Store::run_from(const std::string& origin) {
  return database().first<Run>("run WHERE origin = ?", origin);
}

std::optional<Run> Store::run_before(const Run& run, Predecessors which) {
  // Two runs with logical dates share a position only if one is a test, and then neither comes before the other.
  return database().first<Run>(
      "run WHERE dag_id = ?1 AND position <= ?2 AND is_test <= ?4"
      " AND (position < ?2 OR (run_id < ?3 AND (logical_date IS NULL OR ?7 = 1)))"
      " AND (?5 = 1 OR logical_date IS NOT NULL) AND (?6 = 1 OR run_type <> 'manual') ORDER BY position DESC, run_id "
      "DESC "
      "LIMIT 1",
      run.dag_id, run.position(), run.run_id, sees_tests_, which == Predecessors::Any, which != Predecessors::NotManual,
      !run.logical_date);
}

std::vector<Run> Store::latest_runs(const std::string& dag_id, int limit) {
  return find_runs({.dag_id = dag_id, .limit = limit});
}

std::vector<Run> Store::last_due_runs(const std::string& dag_id, int limit) {
  return database().all<Run>(
      "run WHERE dag_id = ? AND is_test <= ? ORDER BY run_after DESC, created_at DESC, position DESC LIMIT ?", dag_id,
      sees_tests_, limit);
}

std::vector<Run> Store::queued_runs(const std::string& dag_id, const Backfill* backfill, int limit) {
  return database().all<Run>(
      fmt::format("run INDEXED BY run_by_state WHERE state = 'queued' AND dag_id = ? AND backfill_id {} AND is_test = 0"
                  " ORDER BY position {} LIMIT ?3",
                  backfill != nullptr ? "= ?2" : "IS NULL",
                  backfill != nullptr && backfill->run_backwards ? "DESC" : "ASC"),
      dag_id, backfill != nullptr ? std::optional(backfill->id) : std::nullopt, limit);
}

std::vector<RunKey> Store::live_runs() {
  return database().all<RunKey>(
      "(SELECT dag_id, run_id FROM run WHERE state = 'running' AND is_test = 0 UNION"
      " SELECT dag_id, run_id FROM task_instance INDEXED BY task_instance_by_attempt CROSS JOIN run USING (dag_id, "
      "run_id)"
      " WHERE attempt_id IS NOT NULL AND is_test = 0) AS live ORDER BY dag_id, run_id");
}

std::vector<Run> Store::find_runs(const RunQuery& query) {
  std::optional<std::vector<long long>> dates;
  if (query.logical_dates) {
    dates.emplace();
    for (const Instant date : *query.logical_dates) dates->push_back(date.time_since_epoch().count());
  }
  // Each filter is left out when unused, so that SQLite can choose an index for those that remain.
  std::string sql = "run WHERE dag_id = ?1 AND is_test <= ?2";
  if (query.run_ids) sql += " AND run_id IN (SELECT value FROM json_each(?3))";
  if (dates) sql += " AND logical_date IS NOT NULL AND position IN (SELECT CAST(value AS BIGINT) FROM json_each(?4))";
  if (query.states) sql += " AND +state IN (SELECT value FROM json_each(?5))";
  if (query.before) sql += " AND logical_date IS NOT NULL AND position < ?6";
  return database().all<Run>(sql + " ORDER BY position DESC, run_id DESC LIMIT ?7", query.dag_id, sees_tests_,
                             query.run_ids, dates, query.states, query.before, query.limit);
}

void Store::delete_run(const RunKey& key) {
  database().execute("DELETE FROM run WHERE dag_id = ? AND run_id = ?", key.dag_id, key.run_id);
}

void Store::adopt_test_run(const RunKey& key) {
  database().execute(
      "UPDATE run SET is_test = 0 WHERE dag_id = ?1 AND run_id = ?2 AND is_test = 1 AND state IN ('success', 'failed')"
      " AND EXISTS (SELECT 1 FROM dag WHERE dag_id = ?1)"
      " AND NOT EXISTS (SELECT 1 FROM callback WHERE dag_id = ?1 AND run_id = ?2 AND state IN ('pending', 'running'))"
      " AND NOT EXISTS (SELECT 1 FROM run other WHERE dag_id = ?1 AND position = run.logical_date AND is_test = 0)",
      key.dag_id, key.run_id);
}

std::vector<TaskInstance> Store::tasks(const RunKey& key) {
  return database().all<TaskInstance>("task_instance WHERE dag_id = ? AND run_id = ? ORDER BY task_id, map_index",
                                      key.dag_id, key.run_id);
}

std::optional<TaskInstance> Store::task(const RunKey& key, const std::string& task_id) {
  return database().first<TaskInstance>(
      "task_instance WHERE dag_id = ? AND run_id = ? AND task_id = ? ORDER BY CASE state WHEN 'failed' THEN 0"
      " WHEN 'upstream_failed' THEN 1 WHEN 'success' THEN 3 WHEN 'skipped' THEN 4 WHEN 'removed' THEN 5 ELSE 2 END "
      "LIMIT 1",
      key.dag_id, key.run_id, task_id);
}

std::vector<TaskInstance> Store::instances(const RunKey& key, const std::string& task_id) {
  return database().all<TaskInstance>(
      "task_instance WHERE dag_id = ? AND run_id = ? AND task_id = ? ORDER BY map_index", key.dag_id, key.run_id,
      task_id);
}

std::optional<TaskInstance> Store::instance(const RunKey& key, const std::string& task_id, int map_index) {
  return database().first<TaskInstance>(
      "task_instance WHERE dag_id = ? AND run_id = ? AND task_id = ? AND map_index = ?", key.dag_id, key.run_id,
      task_id, map_index);
}

std::optional<Approval> Store::approval(const TaskInstance& task) {
  return database().first<Approval>("approval WHERE dag_id = ? AND run_id = ? AND task_id = ? AND map_index = ?",
                                    task.dag_id, task.run_id, task.task_id, task.map_index);
}

bool Store::has_task_before(const std::string& dag_id, const std::string& task_id, Instant logical_date) {
  return database()
      .first<int>(
          "SELECT 1 FROM run CROSS JOIN task_instance USING (dag_id, run_id)"
          " WHERE dag_id = ? AND task_id = ? AND logical_date < ? AND is_test <= ? LIMIT 1",
          dag_id, task_id, logical_date, sees_tests_)
      .has_value();
}

Names Store::open_attempts() {
  return database().all<std::string>(
      "SELECT attempt_id FROM task_instance INDEXED BY task_instance_by_attempt CROSS JOIN run USING (dag_id, run_id)"
      " WHERE attempt_id IS NOT NULL AND is_test = 0 UNION"
      " SELECT attempt_id FROM callback CROSS JOIN run USING (dag_id, run_id)"
      " WHERE callback.state = 'running' AND is_test = 0");
}

std::vector<Pool> Store::pools() { return database().all<Pool>("pool ORDER BY name"); }

std::optional<Backfill> Store::backfill(long long id) {
  return database().first<Backfill>("backfill WHERE id = ?", id);
}

long long Store::last_backfill_id() {
  return database().first<long long>("SELECT coalesce(max(id), 0) FROM backfill").value_or(0);
}

std::vector<Backfill> Store::unfinished_backfills(const std::string& dag_id) {
  return database().all<Backfill>(
      "backfill WHERE dag_id = ?1 AND EXISTS (SELECT 1 FROM run INDEXED BY run_by_state"
      " WHERE state IN ('queued', 'running') AND dag_id = ?1 AND backfill_id = backfill.id) ORDER BY id",
      dag_id);
}

std::optional<Callback> Store::callback(const std::string& id) {
  return database().first<Callback>("callback WHERE id = ?", id);
}

std::vector<Callback> Store::unfinished_callbacks() {
  return database().all<Callback>(
      "callback WHERE state IN ('pending', 'running') AND EXISTS (SELECT 1 FROM run"
      " WHERE dag_id = callback.dag_id AND run_id = callback.run_id AND is_test = 0)"
      " ORDER BY task_id IS NULL, created_at, position");
}

std::vector<Callback> Store::callbacks(const RunKey& key) {
  return database().all<Callback>(
      "callback WHERE dag_id = ? AND run_id = ? ORDER BY created_at, task_id IS NULL, position", key.dag_id,
      key.run_id);
}

std::vector<XCom> Store::find_xcoms(const XComQuery& query) {
  std::string sql = "xcom WHERE dag_id = ?1 AND ";
  // Another DAG rarely has a run with the asker's id. As in Airflow, any run that has it then gives the date.
  sql += !query.include_prior_dates
             ? "run_id = ?2"
             : "run_id IN (SELECT run_id FROM run WHERE dag_id = ?1 AND (run_id = ?2 OR (is_test <= ?6"
               " AND position <= coalesce((SELECT position FROM run WHERE dag_id = ?1 AND run_id = ?2),"
               " (SELECT max(position) FROM run WHERE dag_id IN (SELECT dag_id FROM dag) AND run_id = ?2)))))";
  if (query.task_id) sql += " AND task_id = ?3";
  if (query.map_index) sql += " AND map_index = ?4";
  // The pages in which a long list is stored a second time are no XComs of the user's.
  sql += query.key ? R"( AND "key" = ?5)" : R"( AND substr("key", 1, 8) <> '__page__')";
  sql +=
      " ORDER BY (SELECT position FROM run WHERE dag_id = ?1 AND run_id = xcom.run_id) DESC, pushed_at DESC LIMIT ?7";
  std::vector<XCom> found;
  size_t bytes = 0;
  const auto keep = [&](XCom& xcom) {
    return (bytes += found.emplace_back(std::move(xcom)).value.size()) <= query.enough;
  };
  database().each<XCom>(sql, keep, query.dag_id, query.run_id, query.task_id, query.map_index, query.key, sees_tests_,
                        query.limit);
  return found;
}

std::vector<TaskState> Store::states_of(const RunKey& key, const std::string& task_id) {
  return database().all<TaskState>(
      "SELECT DISTINCT state FROM task_instance WHERE dag_id = ? AND run_id = ? AND task_id = ? ORDER BY state",
      key.dag_id, key.run_id, task_id);
}

std::optional<Names> Store::followed_by(const TaskInstance& task) {
  const std::vector<XCom> rows =
      find_xcoms({task.dag_id, task.run_id, task.task_id, task.map_index, BranchDecision::key});
  return rows.empty() ? std::nullopt : read_branch_decision(rows.front().value).followed;
}

long long Store::count_results(const RunKey& run, const std::string& task_id, const std::string& key) {
  return database()
      .first<long long>(
          "SELECT count(*) FROM xcom WHERE dag_id = ? AND run_id = ? AND task_id = ? AND map_index >= 0 AND \"key\" = "
          "?",
          run.dag_id, run.run_id, task_id, key)
      .value_or(0);
}

Names Store::results(const XComQuery& query, int offset) {
  Names found;
  size_t bytes = 0;
  const auto keep = [&](std::string& text) {
    return (bytes += found.emplace_back(std::move(text)).size()) <= query.enough;
  };
  database().each<std::string>(
      "SELECT value FROM xcom WHERE dag_id = ? AND run_id = ? AND task_id = ? AND map_index >= 0 AND \"key\" = ?"
      " ORDER BY map_index LIMIT ? OFFSET ?",
      keep, query.dag_id, query.run_id, query.task_id, query.key, query.limit, offset);
  return found;
}

void Store::put_xcom(const XCom& xcom) { database().put("xcom", xcom); }

void Store::delete_xcom(const XCom& xcom) {
  database().execute(
      "DELETE FROM xcom WHERE dag_id = ? AND run_id = ? AND task_id = ? AND map_index = ? AND \"key\" = ?", xcom.dag_id,
      xcom.run_id, xcom.task_id, xcom.map_index, xcom.key);
}

}  // namespace etesian
