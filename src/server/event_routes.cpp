#include "server/paging.hpp"
#include "server/shapes.hpp"
#include "server/views.hpp"
#include "store/change_feed.hpp"
#include "store/event_log.hpp"

// What has changed: live, as a stream, and for good, as the event log.
namespace etesian::api {
namespace {

struct EventStream {
  static constexpr auto period = std::chrono::milliseconds(200);
  static constexpr size_t most_changes = 500;
  /// A comment every 5 s finds a client that has gone, and keeps proxies from giving up.
  static constexpr int most_silent_turns = 25;

  std::string token;
  DagScope scope;
  std::optional<std::string> dag_id;
  std::optional<long long> seen;
  int silent_turns = 0;

  Piece operator()(ThreadContext& context) {
    Store& store = context.store();
    if (!owner_of_token(store, token, clock_now())) return {.is_last = true};
    const auto changes = seen ? changes_after(store, scope, *seen) : std::nullopt;
    const bool resets = !changes || changes->size() > most_changes;
    Json rows = Json::array();
    if (resets) {
      seen = last_change_id(store);
    } else {
      for (const Change& change : *changes) {
        seen = change.id;
        if (dag_id && !change.dag_id.empty() && change.dag_id != *dag_id) continue;
        rows.push_back({{"kind", change.kind}, {"dag_id", change.dag_id}, {"run_id", change.run_id}});
      }
    }
    if (!resets && rows.empty()) return {++silent_turns % most_silent_turns == 0 ? ":\n\n" : "", false, period};
    return {fmt::format("data: {}\n\n", to_text({{"reset", resets}, {"changes", rows}})), false, period};
  }
};

Response stream_events(Exchange& in) {
  return {.content_type = "text/event-stream",
          .headers = {{"X-Accel-Buffering", "no"}},
          .stream = EventStream{in.token, in.scope, optional_member<std::string>(in.query, "dag_id")}};
}

Json event_view(const Exchange& in, const LoggedEvent& event) {
  const auto run = event.dag_id && event.run_id ? in.store().run({*event.dag_id, *event.run_id}) : std::nullopt;
  return {{"event_log_id", event.id},
          {"when", event.logged_at},
          {"event", event.event},
          {"owner", event.owner},
          {"dag_id", event.dag_id},
          {"run_id", event.run_id},
          {"task_id", event.task_id},
          {"map_index", event.map_index},
          {"try_number", nullptr},
          {"logical_date", run ? run->logical_date : std::nullopt},
          {"extra", event.extra},
          {"dag_display_name", event.dag_id ? Json(display_name(in, *event.dag_id)) : Json()},
          {"task_display_name", event.task_id}};
}

Response list_events(Exchange& in) {
  const auto page = page_of_logged_events(in.store(), in.scope, in.query.get<EventLogFilter>(), paging_of(in));
  return collection(in, "event_logs", page, event_view);
}

Response get_event(Exchange& in) {
  const auto event = find_logged_event(in.store(), in.scope, in.path_integer("event_log_id"));
  if (!event) throw HttpError(404, fmt::format("there is no event {}", in.path("event_log_id")));
  return json_response(event_view(in, *event));
}

}  // namespace

void add_event_routes(Routes& routes) {
  using namespace field;
  Fields filters{integer("map_index"),           integer("try_number"), text("included_events").list(),
                 text("excluded_events").list(), instant("before"),     instant("after")};
  for (const std::string name : {"dag_id", "run_id", "task_id", "owner", "event"})
    filters = filters + Fields{text(name), text(name + "_pattern")};
  const Fields event =
      shape::of({integer("event_log_id"), instant("when"), text("event"), text("owner"), text("extra")},
                {text("dag_id"), text("run_id"), text("task_id"), integer("map_index")});
  add_route(routes, "GET", "/api/v2/etesian/events", "stream_events", Role::Viewer,
            "Follow what changes, as server-sent events", stream_events)
      .with_query({text("dag_id")});
  add_route(routes, "GET", "/api/v2/eventLogs", "get_event_logs", Role::Admin, "List who changed what", list_events)
      .with_query(paging("id") + filters)
      .with_reply(shape::list("event_logs", event));
  add_route(routes, "GET", "/api/v2/eventLogs/{event_log_id}", "get_event_log", Role::Admin,
            "Get one entry of the event log", get_event)
      .with_reply(event);
}

}  // namespace etesian::api
