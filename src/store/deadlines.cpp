#include "store/store.hpp"

#include "store/database.hpp"

namespace etesian {

std::optional<DeadlineTimer> Store::earliest_deadline_timer() {
  return database().first<DeadlineTimer>("alarm ORDER BY due_at LIMIT 1");
}

std::vector<DeadlineTimer> Store::deadline_timers(const RunKey& key) {
  return database().all<DeadlineTimer>("alarm WHERE dag_id = ? AND run_id = ? ORDER BY due_at", key.dag_id, key.run_id);
}

void Store::apply_deadline_changes(const Changes& changes) {
  for (const DeadlineTimer& timer : changes.deadline_timers) database().put("alarm", timer);
  for (const DeadlineTimer& timer : changes.spent_deadline_timers) {
    database().execute("DELETE FROM alarm WHERE dag_id = ? AND run_id = ? AND event = ? AND subject = ?", timer.dag_id,
                       timer.run_id, timer.event, timer.subject);
  }
}

}  // namespace etesian
