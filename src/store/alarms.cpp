#include "store/store.hpp"

namespace etesian {

std::optional<Alarm> Store::earliest_alarm() { return database_.first<Alarm>("alarm ORDER BY due_at LIMIT 1"); }

std::vector<Alarm> Store::alarms(const RunKey& key) {
  return database_.all<Alarm>("alarm WHERE dag_id = ? AND run_id = ? ORDER BY due_at", key.dag_id, key.run_id);
}

void Store::apply_alarm_changes(const Changes& changes) {
  for (const Alarm& alarm : changes.alarms) database_.put("alarm", alarm);
  for (const Alarm& alarm : changes.spent_alarms) {
    database_.execute("DELETE FROM alarm WHERE dag_id = ? AND run_id = ? AND event = ? AND subject = ?", alarm.dag_id,
                      alarm.run_id, alarm.event, alarm.subject);
  }
}

}  // namespace etesian
