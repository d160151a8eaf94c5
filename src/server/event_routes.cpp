#include "server/listing.hpp"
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
  std::optional<std::string> dag_id;
  std::optional<long long> seen;
  int silent_turns = 0;

  Piece operator()(ThreadContext& context) {
    Database& database = context.store().database();
    if (!owner_of_token(database, token, clock_now())) return {.is_last = true};
    const auto changes = seen ? changes_after(database, *seen) : std::nullopt;
    const bool resets = !changes || changes->size() > most_changes;
    Json rows = Json::array();
    if (resets) {
      seen = last_change_id(database);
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
          .stream = EventStream{in.token, optional_member<std::string>(in.query, "dag_id")}};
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

constexpr std::array event_text_columns{"dag_id", "run_id", "task_id", "owner", "event"};

Response list_events(Exchange& in) {
  Listing list(in, "event_log");
  std::map<std::string, std::string> orders{
      {"id", "id"},
      {"event_log_id", "id"},
      {"when", "id"},
      {"dttm", "id"},
      {"extra", "extra"},
      {"logical_date", "(SELECT logical_date FROM run WHERE dag_id = event_log.dag_id AND run_id = event_log.run_id)"}};
  for (const std::string column : event_text_columns) {
    list.equal(column.c_str(), column);
    list.like((column + "_pattern").c_str(), column);
    orders[column] = column;
  }
  list.equal("map_index", "map_index");
  list.equal("try_number", "NULL");
  list.one_of("included_events", "event");
  list.given("excluded_events", "event NOT IN (SELECT value FROM json_each(?))");
  if (const auto before = optional_member<Instant>(in.query, "before")) list.where("logged_at < ?", *before);
  if (const auto after = optional_member<Instant>(in.query, "after")) list.where("logged_at > ?", *after);
  list.order(orders, "id");
  Json rows = Json::array();
  for (const LoggedEvent& event : list.page<LoggedEvent>()) rows.push_back(event_view(in, event));
  return collection("event_logs", std::move(rows), list.total());
}

Response get_event(Exchange& in) {
  const auto event = in.database().first<LoggedEvent>("event_log WHERE id = ?", in.path_integer("event_log_id"));
  if (!event) throw HttpError(404, fmt::format("there is no event {}", in.path("event_log_id")));
  return json_response(event_view(in, *event));
}

}  // namespace

void add_event_routes(Routes& routes) {
  using namespace field;
  Fields filters{integer("map_index"),           integer("try_number"), text("included_events").list(),
                 text("excluded_events").list(), instant("before"),     instant("after")};
  for (const std::string column : event_text_columns)
    filters = filters + Fields{text(column), text(column + "_pattern")};
  const Fields event =
      shape::of({integer("event_log_id"), instant("when"), text("event"), text("owner"), text("extra")},
                {text("dag_id"), text("run_id"), text("task_id"), integer("map_index")});
  routes.push_back({"GET",
                    "/api/v2/etesian/events",
                    "stream_events",
                    Role::Viewer,
                    "Follow what changes, as server-sent events",
                    {text("dag_id")},
                    {},
                    stream_events});
  routes.push_back({"GET",
                    "/api/v2/eventLogs",
                    "get_event_logs",
                    Role::Admin,
                    "List who changed what",
                    paging("id") + filters,
                    {},
                    list_events,
                    200,
                    shape::list("event_logs", event)});
  routes.push_back({"GET",
                    "/api/v2/eventLogs/{event_log_id}",
                    "get_event_log",
                    Role::Admin,
                    "Get one entry of the event log",
                    {},
                    {},
                    get_event,
                    200,
                    event});
}

}  // namespace etesian::api
