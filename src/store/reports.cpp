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

std::vector<Run> runs_in_range(Store& store, const std::string& dag_id, std::optional<Instant> from,
                               std::optional<Instant> to) {
  return store.database().all<Run>(
      "run WHERE dag_id = ?1 AND (?2 IS NULL OR logical_date >= ?2) AND (?3 IS NULL OR logical_date <= ?3)"
      " ORDER BY position, run_id",
      dag_id, from, to);
}

}  // namespace etesian
