#include "store/event_log.hpp"

#include "store/listing.hpp"

namespace etesian {

void put_logged_event(Store& store, const LoggedEvent& event) {
  store.database().execute(
      "INSERT INTO event_log (logged_at, event, owner, dag_id, run_id, task_id, map_index, extra)"
      " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
      clock_now(), event.event, event.owner, event.dag_id, event.run_id, event.task_id, event.map_index, event.extra);
}

Page<LoggedEvent> page_of_logged_events(Store& store, const DagScope& scope, const EventLogFilter& filter,
                                        const Paging& paging) {
  Listing list(store.database(), "event_log");
  list.given("dag_id IS NULL OR dag_id IN (SELECT value FROM json_each(?))", scope.dag_ids);
  std::map<std::string, std::string> orders{
      {"id", "id"},
      {"event_log_id", "id"},
      {"when", "id"},
      {"dttm", "id"},
      {"extra", "extra"},
      {"logical_date", "(SELECT logical_date FROM run WHERE dag_id = event_log.dag_id AND run_id = event_log.run_id)"}};
  const auto text_column = [&](const char* column, const auto& value, const auto& pattern) {
    list.equal(column, value);
    list.like(column, pattern);
    orders[column] = column;
  };
  text_column("dag_id", filter.dag_id, filter.dag_id_pattern);
  text_column("run_id", filter.run_id, filter.run_id_pattern);
  text_column("task_id", filter.task_id, filter.task_id_pattern);
  text_column("owner", filter.owner, filter.owner_pattern);
  text_column("event", filter.event, filter.event_pattern);
  list.equal("map_index", filter.map_index);
  list.equal("NULL", filter.try_number);
  list.one_of("event", filter.included_events);
  list.given("event NOT IN (SELECT value FROM json_each(?))", filter.excluded_events);
  list.given("logged_at < ?", filter.before);
  list.given("logged_at > ?", filter.after);
  list.order(paging, orders, "id");
  return list.page<LoggedEvent>(paging);
}

std::optional<LoggedEvent> find_logged_event(Store& store, const DagScope& scope, long long id) {
  const auto event = store.database().first<LoggedEvent>("event_log WHERE id = ?", id);
  return event && event->dag_id && !scope.contains(*event->dag_id) ? std::nullopt : event;
}

}  // namespace etesian
