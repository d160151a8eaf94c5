#include "config/user_json.hpp"
#include "server/listing.hpp"
#include "server/views.hpp"
#include "server/write_back.hpp"
#include "store/assets.hpp"

namespace etesian::api {
namespace {

/// A DAG's schedule or a task that names an asset.
struct AssetUser {
  std::string role, dag_id;
  std::optional<std::string> task_id;
};
BOOST_DESCRIBE_STRUCT(AssetUser, (), (role, dag_id, task_id))

/// One asset in one DAG's queue.
struct QueueEntry {
  std::string dag_id, name, uri;
  long long asset_id = 0;
  Instant created_at;
};
BOOST_DESCRIBE_STRUCT(QueueEntry, (), (dag_id, name, uri, asset_id, created_at))

constexpr const char* current_uses =
    "asset_use used JOIN dag USING (dag_id, version) WHERE dag.is_active = 1 AND used.alias IS NULL";

KnownAsset asset_with_id(const Exchange& in, long long id) {
  if (auto asset = in.database().first<KnownAsset>(known_asset_rows() + " WHERE id = ?", id)) return *asset;
  throw HttpError(404, fmt::format("there is no asset {}", id));
}

Json alias_view(const KnownAlias& alias) { return {{"id", alias.id}, {"name", alias.name}, {"group", "asset"}}; }

Json asset_view(const Exchange& in, const KnownAsset& asset) {
  Database& database = in.database();
  const auto last = database.first<AssetEvent>(
      "asset_event WHERE name = ? AND uri = ? AND is_test = 0 ORDER BY id DESC LIMIT 1", asset.name, asset.uri);
  Json view{{"id", asset.id},
            {"name", asset.name},
            {"uri", asset.uri},
            {"group", asset.group},
            {"extra", user_value(asset.extra)},
            {"created_at", asset.created_at},
            {"updated_at", asset.created_at},
            {"last_asset_event",
             {{"id", last ? Json(last->id) : Json()}, {"timestamp", last ? Json(last->timestamp) : Json()}}}};
  for (const char* list : {"scheduled_dags", "producing_tasks", "consuming_tasks", "aliases"})
    view[list] = Json::array();
  const std::string users = fmt::format(
      "(SELECT DISTINCT role, dag_id, task_id FROM {} AND coalesce(name, ?1) = ?1 AND coalesce(uri, ?2) = ?2) AS users"
      " ORDER BY dag_id, task_id",
      current_uses);
  for (const AssetUser& user : database.all<AssetUser>(users, asset.name, asset.uri)) {
    Json reference{{"dag_id", user.dag_id}, {"created_at", asset.created_at}, {"updated_at", asset.created_at}};
    if (user.task_id) reference["task_id"] = *user.task_id;
    view[user.role == "trigger"  ? "scheduled_dags"
         : user.role == "outlet" ? "producing_tasks"
                                 : "consuming_tasks"]
        .push_back(std::move(reference));
  }
  for (const KnownAlias& alias : database.all<KnownAlias>("asset_alias WHERE name IN (SELECT alias FROM asset_link "
                                                          "WHERE name = ? AND uri = ? AND is_test = 0) ORDER BY id",
                                                          asset.name, asset.uri)) {
    view["aliases"].push_back(alias_view(alias));
  }
  return view;
}

Json asset_event_view(const Exchange& in, const AssetEvent& event) {
  const auto or_null = [](const std::string& id) { return id.empty() ? Json() : Json(id); };
  Json runs = Json::array();
  for (const Run& run : in.database().all<Run>("run WHERE (dag_id, run_id) IN (SELECT dag_id, run_id FROM "
                                               "asset_delivery WHERE event_id = ?) ORDER BY dag_id",
                                               event.id)) {
    // Airflow's reply cannot lack a start, which a queued run does.
    runs.push_back({{"run_id", run.run_id},
                    {"dag_id", run.dag_id},
                    {"logical_date", run.logical_date},
                    {"start_date", run.start_date.value_or(run.created_at)},
                    {"end_date", run.end_date},
                    {"state", run.state},
                    {"data_interval_start", run.data_interval_start},
                    {"data_interval_end", run.data_interval_end}});
  }
  return {{"id", event.id},
          {"asset_id",
           in.database().first<long long>("SELECT id FROM asset WHERE name = ? AND uri = ?", event.name, event.uri)},
          {"uri", event.uri},
          {"name", event.name},
          {"group", event.group},
          {"extra", user_value(event.extra)},
          {"source_task_id", or_null(event.source_task_id)},
          {"source_dag_id", or_null(event.source_dag_id)},
          {"source_run_id", or_null(event.source_run_id)},
          {"source_map_index", event.source_map_index},
          {"created_dagruns", runs},
          {"timestamp", event.timestamp}};
}

Response asset_event_collection(const Exchange& in, const std::vector<AssetEvent>& events, long long total) {
  Json rows = Json::array();
  for (const AssetEvent& event : events) rows.push_back(asset_event_view(in, event));
  return collection("asset_events", std::move(rows), total);
}

Response list_assets(Exchange& in) {
  Listing list(in, known_asset_rows());
  list.like("name_pattern", "name");
  list.like("uri_pattern", "uri");
  if (member_or(in.query, "only_active", true)) list.where("is_active = 1");
  list.given(
      "dag_ids",
      fmt::format("EXISTS (SELECT 1 FROM {} AND dag_id IN (SELECT value FROM json_each(?))"
                  " AND coalesce(used.name, known.name) = known.name AND coalesce(used.uri, known.uri) = known.uri)",
                  current_uses));
  list.order(
      {{"id", "id"}, {"name", "name"}, {"uri", "uri"}, {"created_at", "created_at"}, {"updated_at", "created_at"}},
      "id");
  Json rows = Json::array();
  for (const KnownAsset& asset : list.page<KnownAsset>()) rows.push_back(asset_view(in, asset));
  return collection("assets", std::move(rows), list.total());
}

Response get_asset(Exchange& in) {
  return json_response(asset_view(in, asset_with_id(in, in.path_integer("asset_id"))));
}

Response list_asset_aliases(Exchange& in) {
  Listing list(in, "asset_alias");
  list.like("name_pattern", "name");
  list.order({{"id", "id"}, {"name", "name"}}, "id");
  Json rows = Json::array();
  for (const KnownAlias& alias : list.page<KnownAlias>()) rows.push_back(alias_view(alias));
  return collection("asset_aliases", std::move(rows), list.total());
}

Response get_asset_alias(Exchange& in) {
  const int id = in.path_integer("asset_alias_id");
  if (const auto alias = in.database().first<KnownAlias>("asset_alias WHERE id = ?", id))
    return json_response(alias_view(*alias));
  throw HttpError(404, fmt::format("there is no asset alias {}", id));
}

Response list_asset_events(Exchange& in) {
  Listing list(in, "asset_event");
  list.where("is_test = 0");
  list.given("asset_id", "(name, uri) IN (SELECT name, uri FROM asset WHERE asset.id = ?)");
  std::map<std::string, std::string> columns{{"id", "id"}, {"timestamp", "timestamp"}};
  for (const char* name : {"source_dag_id", "source_task_id", "source_run_id", "source_map_index"}) {
    list.equal(name, name);
    columns[name] = name;
  }
  list.range("timestamp", "timestamp");
  list.order(columns, "id");
  return asset_event_collection(in, list.page<AssetEvent>(), list.total());
}

Response list_upstream_asset_events(Exchange& in) {
  const std::vector<AssetEvent> events = triggering_events(in.store(), require_run(in).key());
  return asset_event_collection(in, events, std::ssize(events));
}

Response create_asset_event(Exchange& in) {
  const KnownAsset asset = asset_with_id(in, in.body.at("asset_id").get<long long>());
  Json extra = in.body.at("extra");
  extra["from_rest_api"] = true;
  const Json event = in.submit(RecordAssetEvent{asset.name, asset.uri, unmasked_json(in, "extra", extra)}, 404);
  return json_response(asset_event_view(in, event.get<AssetEvent>()));
}

Response materialize_asset(Exchange& in) {
  const KnownAsset asset = asset_with_id(in, in.path_integer("asset_id"));
  const Names producers = asset_producers(in.store(), {asset.name, asset.uri});
  if (producers.empty()) throw HttpError(404, fmt::format("no task has the asset '{}' as an outlet", asset.name));
  if (producers.size() > 1) {
    throw HttpError(
        409, fmt::format("more than one DAG updates the asset '{}': {}", asset.name, fmt::join(producers, ", ")));
  }
  in.workspace().check_conf(*in.store().dag(producers.front()), "{}");
  return json_response(run_view(in, in.submit(TriggerRun{.dag_id = producers.front()}).get<Run>()));
}

/// Those that the path's `dag_id` and `asset_id`, if it has them, and the query's `before` select.
std::vector<QueueEntry> queue_entries(const Exchange& in) {
  Listing list(
      in,
      "(SELECT dag_id, name, uri, id AS asset_id, min(asset_queue.created_at) AS created_at"
      " FROM asset_queue JOIN asset USING (name, uri) GROUP BY dag_id, name, uri, id ORDER BY dag_id, id) AS queued");
  if (in.parameters.contains("dag_id")) list.where("dag_id = ?", in.path("dag_id"));
  if (in.parameters.contains("asset_id")) list.where("asset_id = ?", in.path_integer("asset_id"));
  if (const auto before = optional_member<Instant>(in.query, "before")) list.where("created_at < ?", *before);
  return list.all<QueueEntry>();
}

std::vector<QueueEntry> some_queue_entries(const Exchange& in) {
  std::vector<QueueEntry> entries = queue_entries(in);
  if (entries.empty()) throw HttpError(404, "there is no such queued event");
  return entries;
}

Json queue_entry_view(const Exchange& in, const QueueEntry& entry) {
  return {{"dag_id", entry.dag_id},
          {"asset_id", entry.asset_id},
          {"created_at", entry.created_at},
          {"dag_display_name", display_name(in, entry.dag_id)}};
}

Response list_queued_events(Exchange& in) {
  const std::vector<QueueEntry> entries = queue_entries(in);
  Json rows = Json::array();
  for (const QueueEntry& entry : entries) rows.push_back(queue_entry_view(in, entry));
  return collection("queued_events", std::move(rows), std::ssize(entries));
}

Response get_queued_event(Exchange& in) { return json_response(queue_entry_view(in, some_queue_entries(in).front())); }

Response delete_queued_events(Exchange& in) {
  DropQueuedAssets order;
  for (const QueueEntry& entry : some_queue_entries(in)) order.queued.push_back({entry.dag_id, entry.name, entry.uri});
  in.submit(order);
  return no_content();
}

void add_queued_event_routes(Routes& routes) {
  const Fields before{field::instant("before")};
  const auto add = [&](const char* path, const std::string& name, const std::string& subject,
                       Response (*get)(Exchange&)) {
    routes.push_back({"GET", path, "get_" + name, Role::Viewer, "Get " + subject, before, {}, get});
    routes.push_back(
        {"DELETE", path, "delete_" + name, Role::Op, "Drop " + subject, before, {}, delete_queued_events, 204});
  };
  add("/api/v2/assets/{asset_id}/queuedEvents", "asset_queued_events", "an asset's updates that wait in DAGs' queues",
      list_queued_events);
  add("/api/v2/dags/{dag_id}/assets/queuedEvents", "dag_asset_queued_events", "the updates that wait in a DAG's queue",
      list_queued_events);
  add("/api/v2/dags/{dag_id}/assets/{asset_id}/queuedEvents", "dag_asset_queued_event",
      "an asset's update that waits in a DAG's queue", get_queued_event);
}

}  // namespace

void add_asset_routes(Routes& routes) {
  using namespace field;
  const std::string all = "/api/v2/assets";
  const Fields filters{text("name_pattern"), text("uri_pattern"), text("dag_ids").list(),
                       flag("only_active").otherwise(true)};
  const Fields sources{integer("asset_id"), text("source_dag_id"), text("source_task_id"), text("source_run_id"),
                       integer("source_map_index")};
  routes.push_back({"GET", all, "get_assets", Role::Viewer, "List assets", paging("id") + filters, {}, list_assets});
  routes.push_back({"GET",
                    all + "/aliases",
                    "get_asset_aliases",
                    Role::Viewer,
                    "List asset aliases",
                    paging("id") + Fields{text("name_pattern")},
                    {},
                    list_asset_aliases});
  routes.push_back({"GET",
                    all + "/aliases/{asset_alias_id}",
                    "get_asset_alias",
                    Role::Viewer,
                    "Get an asset alias",
                    {},
                    {},
                    get_asset_alias});
  routes.push_back({"GET",
                    all + "/events",
                    "get_asset_events",
                    Role::Viewer,
                    "List assets' updates",
                    paging("timestamp") + sources + range("timestamp"),
                    {},
                    list_asset_events});
  routes.push_back({"POST",
                    all + "/events",
                    "create_asset_event",
                    Role::User,
                    "Update an asset",
                    {},
                    {integer("asset_id").required(), object("extra").otherwise(Json::object())},
                    create_asset_event});
  routes.push_back({"GET", all + "/{asset_id}", "get_asset", Role::Viewer, "Get an asset", {}, {}, get_asset});
  routes.push_back({"POST",
                    all + "/{asset_id}/materialize",
                    "materialize_asset",
                    Role::User,
                    "Trigger the DAG that updates an asset",
                    {},
                    {},
                    materialize_asset});
  routes.push_back({"GET",
                    "/api/v2/dags/{dag_id}/dagRuns/{dag_run_id}/upstreamAssetEvents",
                    "get_upstream_asset_events",
                    Role::Viewer,
                    "List the updates that a run was made for",
                    {},
                    {},
                    list_upstream_asset_events});
  add_queued_event_routes(routes);
}

}  // namespace etesian::api
