#include "store/dialects.hpp"

#include "store/database.hpp"

#include <set>

namespace etesian {

std::optional<PinnedDialect> pinned_dialect(Store& store, const std::string& dag_id) {
  return store.database().first<PinnedDialect>("dag_dialect WHERE dag_id = ?", dag_id);
}

void pin_dialect(Store& store, const PinnedDialect& pinned) { store.database().put("dag_dialect", pinned); }

void pin_dialects_of_runs(Store& store, const std::vector<Run>& runs) {
  std::set<std::string> seen;
  for (const Run& run : runs) {
    if (run.is_test || is_finished(run.state) || !seen.insert(run.dag_id).second) continue;
    const DagPtr dag = store.dag(run.dag_id);
    if (!dag || dag->schedule_hold) continue;
    store.database().execute(
        "INSERT INTO dag_dialect VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET dialect = ?2, is_assumed = ?3"
        " WHERE dag_dialect.is_assumed > ?3 OR (dag_dialect.is_assumed = ?3 AND dag_dialect.dialect <> ?2)",
        dag->dag_id, dag->dialect, dag->dialect_is_assumed);
  }
}

}  // namespace etesian
