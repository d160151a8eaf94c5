#pragma once

#include "store/dag_scope.hpp"
#include "store/paging.hpp"
#include "store/store.hpp"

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
void put_logged_event(Store& store, const LoggedEvent& event);

struct EventLogFilter {
  std::optional<std::string> dag_id, run_id, task_id, owner, event;
  std::optional<std::string> dag_id_pattern, run_id_pattern, task_id_pattern, owner_pattern, event_pattern;
  std::optional<int> map_index, try_number;
  Names included_events, excluded_events;
  std::optional<Instant> before, after;
};
BOOST_DESCRIBE_STRUCT(EventLogFilter, (),
                      (dag_id, run_id, task_id, owner, event, dag_id_pattern, run_id_pattern, task_id_pattern,
                       owner_pattern, event_pattern, map_index, try_number, included_events, excluded_events, before,
                       after))

/// An event that names no DAG is in every scope.
[[nodiscard]] Page<LoggedEvent> page_of_logged_events(Store& store, const DagScope& scope, const EventLogFilter& filter,
                                                      const Paging& paging);
[[nodiscard]] std::optional<LoggedEvent> find_logged_event(Store& store, const DagScope& scope, long long id);

}  // namespace etesian
