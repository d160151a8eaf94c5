#include "store/reports.hpp"

#include "store/remote_attempts.hpp"

namespace etesian {

void reseal_remote_attempts(Store& store) {
  for (const RemoteAttempt& attempt : remote_attempts(store)) {
    store.database().execute("UPDATE remote_attempt SET brief = ? WHERE id = ?",
                             store.vault().seal(to_text(assignment_of(store, attempt.id))), attempt.id);
    if (!attempt.has_ended) continue;
    store.database().execute("UPDATE remote_attempt SET result = ? WHERE id = ?",
                             store.vault().seal(to_text(remote_result(store, attempt.id))), attempt.id);
  }
}

std::vector<Callback> find_callbacks(Store& store, const CallbackQuery& query) {
  return store.database().all<Callback>(
      "callback WHERE (?1 IS NULL OR dag_id = ?1) AND (?2 IS NULL OR run_id = ?2) AND (?3 IS NULL OR state = ?3)"
      " ORDER BY created_at DESC, position DESC LIMIT ?4",
      query.dag_id, query.run_id, query.state, query.limit);
}

std::vector<Backfill> find_backfills(Store& store, const std::optional<std::string>& dag_id) {
  return store.database().all<Backfill>("backfill WHERE ?1 IS NULL OR dag_id = ?1 ORDER BY id DESC", dag_id);
}

BackfillProgress progress_of(Store& store, const Backfill& backfill) {
  BackfillProgress progress{backfill};
  // One query, so that a run that moves on meanwhile is still counted once.
  for (const RunState state : store.database().all<RunState>(
           "SELECT state FROM run WHERE dag_id = ? AND backfill_id = ?", backfill.dag_id, backfill.id)) {
    ++progress.runs[state];
  }
  return progress;
}

std::vector<Run> runs_in_range(Store& store, const std::string& dag_id, std::optional<Instant> from,
                               std::optional<Instant> to) {
  return store.database().all<Run>(
      "run WHERE dag_id = ?1 AND (?2 IS NULL OR logical_date >= ?2) AND (?3 IS NULL OR logical_date <= ?3)"
      " ORDER BY position, run_id",
      dag_id, from, to);
}

}  // namespace etesian
