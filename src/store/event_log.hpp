#pragma once

#include "store/database.hpp"

namespace etesian {

/// Something that a person changed, or a sign-in. It outlives the DAG and the user that it names.
struct LoggedEvent {
  long long id = 0;
  Instant logged_at;
  std::string event, owner;
  std::optional<std::string> dag_id, run_id, task_id;
  std::optional<int> map_index;
  /// JSON text, with no secret in it.
  std::string extra = "{}";
};
BOOST_DESCRIBE_STRUCT(LoggedEvent, (), (id, logged_at, event, owner, dag_id, run_id, task_id, map_index, extra))

/// Gives it the next id and the present time.
inline void log_event(Database& database, const LoggedEvent& event) {
  database.execute(
      "INSERT INTO event_log (logged_at, event, owner, dag_id, run_id, task_id, map_index, extra)"
      " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
      clock_now(), event.event, event.owner, event.dag_id, event.run_id, event.task_id, event.map_index, event.extra);
}

}  // namespace etesian
