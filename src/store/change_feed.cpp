#include "store/change_feed.hpp"

#include <set>

#include "store/database.hpp"

namespace etesian {
namespace {

constexpr long long changes_kept = 4096;

}  // namespace

void note_change(Database& database, std::string_view kind, std::string_view dag_id, std::string_view run_id) {
  const long long id = database
                           .first<long long>("INSERT INTO change (kind, dag_id, run_id) VALUES (?, ?, ?) RETURNING id",
                                             kind, dag_id, run_id)
                           .value();
  if (id % 512 == 0) database.execute("DELETE FROM change WHERE id <= ?", id - changes_kept);
}

void note_changes(Database& database, const Changes& changes) {
  std::set<std::pair<std::string_view, std::string_view>> runs;
  for (const RunKey& run : changes.deleted_runs) runs.emplace(run.dag_id, run.run_id);
  for (const Run& run : changes.runs) runs.emplace(run.dag_id, run.run_id);
  for (const TaskInstance& task : changes.tasks) runs.emplace(task.dag_id, task.run_id);
  for (const Approval& approval : changes.approvals) runs.emplace(approval.dag_id, approval.run_id);
  for (const Callback& callback : changes.callbacks) runs.emplace(callback.dag_id, callback.run_id);
  for (const auto& [dag_id, run_id] : runs) note_change(database, "run", dag_id, run_id);
  for (const std::string& dag_id : changes.deleted_dags) note_change(database, "dag", dag_id);
  for (const DagStatus& status : changes.dags) note_change(database, "dag", status.dag_id);
  for (const Backfill& backfill : changes.backfills) note_change(database, "backfill", backfill.dag_id);
  if (!changes.pools.empty() || !changes.deleted_pools.empty()) note_change(database, "pool");
  if (!changes.asset_events.empty()) note_change(database, "asset");
}

long long last_change_id(Store& store) {
  return store.database().first<long long>("SELECT coalesce(max(id), 0) FROM change").value();
}

std::optional<std::vector<Change>> changes_after(Store& store, const DagScope& scope, long long id) {
  if (id < last_change_id(store) - changes_kept) return std::nullopt;
  auto changes = store.database().all<Change>(
      "(SELECT max(id) AS id, kind, dag_id, run_id FROM change WHERE id > ? GROUP BY kind, dag_id, run_id) AS latest"
      " ORDER BY id",
      id);
  std::erase_if(changes,
                [&](const Change& change) { return !change.dag_id.empty() && !scope.contains(change.dag_id); });
  return changes;
}

}  // namespace etesian
