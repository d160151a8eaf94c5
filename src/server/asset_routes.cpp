#include <algorithm>

#include "base/text.hpp"
#include "config/user_json.hpp"
#include "core/partition_rules.hpp"
#include "ops/dags.hpp"
#include "ops/runs.hpp"
#include "server/paging.hpp"
#include "server/shapes.hpp"
#include "server/triggering.hpp"
#include "server/views.hpp"
#include "server/write_back.hpp"
#include "store/asset_events.hpp"
#include "store/assets.hpp"

namespace etesian::api {
namespace {

KnownAsset asset_with_id(const Exchange& in, long long id) {
  if (auto asset = find_known_asset(in.store(), id)) return *asset;
  throw HttpError(404, fmt::format("there is no asset {}", id));
}

Json alias_view(const Exchange& /*in*/, const KnownAlias& alias) {
  return {{"id", alias.id}, {"name", alias.name}, {"group", "asset"}};
}

/// Triggers have no ids here, so a watcher's is made from its name and class.
void add_watcher_views(Json& views, const Dag& dag, const KnownAsset& asset) {
  for (const Watcher& watcher : dag.watchers) {
    if (!watcher.asset.names(asset.name, asset.uri, {})) continue;
    const Json view{{"name", watcher.name},
                    {"trigger_id", std::stoi(digest(watcher.name + watcher.classpath).substr(0, 7), nullptr, 16)},
                    {"created_date", asset.created_at}};
    if (std::find(views.begin(), views.end(), view) == views.end()) views.push_back(view);
  }
}

Json asset_view(const Exchange& in, const KnownAsset& asset) {
  const auto last = last_asset_event(in.store(), in.scope, asset.name, asset.uri);
  Json view{{"id", asset.id},
            {"name", asset.name},
            {"uri", asset.uri},
            {"group", asset.group},
            {"extra", user_value(asset.extra)},
            {"created_at", asset.created_at},
            {"updated_at", asset.created_at},
            {"last_asset_event",
             {{"id", last ? Json(last->id) : Json()}, {"timestamp", last ? Json(last->timestamp) : Json()}}}};
  for (const char* list : {"scheduled_dags", "producing_tasks", "consuming_tasks", "aliases", "watchers"})
    view[list] = Json::array();
  for (const AssetUse& use : uses_of(in.store(), in.scope, asset)) {
    Json reference{{"dag_id", use.dag_id}, {"created_at", asset.created_at}, {"updated_at", asset.created_at}};
    if (use.task_id) reference["task_id"] = *use.task_id;
    view[use.role == "trigger"  ? "scheduled_dags"
         : use.role == "outlet" ? "producing_tasks"
                                : "consuming_tasks"]
        .push_back(std::move(reference));
    if (const DagPtr dag = use.role == "trigger" ? in.store().dag(use.dag_id) : nullptr)
      add_watcher_views(view["watchers"], *dag, asset);
  }
  for (const KnownAlias& alias : aliases_of(in.store(), asset)) view["aliases"].push_back(alias_view(in, alias));
  return view;
}

Json asset_event_view(const Exchange& in, const AssetEvent& event) {
  const auto or_null = [](const std::string& id) { return id.empty() ? Json() : Json(id); };
  Json runs = Json::array();
  for (const Run& run : runs_triggered_by(in.store(), in.scope, event)) {
    // Airflow's clients require a start_date, and a queued run has none yet.
    runs.push_back({{"run_id", run.run_id},
                    {"dag_id", run.dag_id},
                    {"logical_date", run.logical_date},
                    {"start_date", run.start_date.value_or(run.created_at)},
                    {"end_date", run.end_date},
                    {"state", run.state},
                    {"partition_key", run.partition_key},
                    {"triggering", last_event_taken_by(in.store(), run.key()) == event.id},
                    {"data_interval_start", run.data_interval_start},
                    {"data_interval_end", run.data_interval_end}});
  }
  return {{"id", event.id},
          {"asset_id", asset_id_of(in.store(), event)},
          {"uri", event.uri},
          {"name", event.name},
          {"group", event.group},
          {"extra", user_value(event.extra)},
          {"source_task_id", or_null(event.source_task_id)},
          {"source_dag_id", or_null(event.source_dag_id)},
          {"source_run_id", or_null(event.source_run_id)},
          {"source_map_index", event.source_map_index},
          {"created_dagruns", runs},
          {"partition_key", event.partition_key},
          {"timestamp", event.timestamp}};
}

Response list_assets(Exchange& in) {
  const auto page = page_of_assets(in.store(), in.scope, in.query.get<AssetFilter>(), paging_of(in));
  return collection(in, "assets", page, asset_view);
}

Response get_asset(Exchange& in) {
  return json_response(asset_view(in, asset_with_id(in, in.path_integer("asset_id"))));
}

Response list_asset_aliases(Exchange& in) {
  const auto page = page_of_aliases(in.store(), optional_member<std::string>(in.query, "name_pattern"), paging_of(in));
  return collection(in, "asset_aliases", page, alias_view);
}

Response get_asset_alias(Exchange& in) {
  const int id = in.path_integer("asset_alias_id");
  if (const auto alias = find_known_alias(in.store(), id)) return json_response(alias_view(in, *alias));
  throw HttpError(404, fmt::format("there is no asset alias {}", id));
}

Response list_asset_events(Exchange& in) {
  const auto page = page_of_asset_events(in.store(), in.scope, filters_of(in).get<AssetEventFilter>(), paging_of(in));
  return collection(in, "asset_events", page, asset_event_view);
}

Response list_upstream_asset_events(Exchange& in) {
  std::vector<AssetEvent> events = triggering_events(in.store(), require_run(in).key());
  std::erase_if(events, [&](const AssetEvent& event) {
    return !event.source_dag_id.empty() && !in.scope.contains(event.source_dag_id);
  });
  return collection(in, "asset_events", Page<AssetEvent>{events, std::ssize(events)}, asset_event_view);
}

Response create_asset_event(Exchange& in) {
  const KnownAsset asset = asset_with_id(in, in.body.at("asset_id").get<long long>());
  Json extra = in.body.at("extra");
  extra["from_rest_api"] = true;
  const auto key = optional_member<std::string>(in.body, "partition_key");
  if (const auto fault = key ? fault_of_partition_key(*key) : std::nullopt)
    throw invalid({"body", "partition_key"}, *fault);
  const Json event = in.submit(RecordAssetEvent{asset.name, asset.uri, unmasked_json(in, "extra", extra), key}, 404);
  return json_response(asset_event_view(in, event.get<AssetEvent>()));
}

Response materialize_asset(Exchange& in) {
  const KnownAsset asset = asset_with_id(in, in.path_integer("asset_id"));
  const DagPtr dag = require_dag(in, only_producer(in.store(), in.scope, {asset.name, asset.uri}));
  return trigger_from_body(in, *dag, RunType::Materialization);
}

/// Those that the path's `dag_id` and `asset_id`, if it has them, and the query's `before` select.
std::vector<AssetQueueEntry> queue_entries(const Exchange& in) {
  AssetQueueFilter filter{.before = optional_member<Instant>(in.query, "before")};
  if (in.parameters.contains("dag_id")) filter.dag_id = in.path("dag_id");
  if (in.parameters.contains("asset_id")) filter.asset_id = in.path_integer("asset_id");
  return asset_queue_entries(in.store(), in.scope, filter);
}

std::vector<AssetQueueEntry> some_queue_entries(const Exchange& in) {
  std::vector<AssetQueueEntry> entries = queue_entries(in);
  if (entries.empty()) throw HttpError(404, "there is no such queued event");
  return entries;
}

Json queue_entry_view(const Exchange& in, const AssetQueueEntry& entry) {
  return {{"dag_id", entry.dag_id},
          {"asset_id", entry.asset_id},
          {"created_at", entry.created_at},
          {"dag_display_name", display_name(in, entry.dag_id)}};
}

Response list_queued_events(Exchange& in) {
  const std::vector<AssetQueueEntry> entries = queue_entries(in);
  return collection(in, "queued_events", Page<AssetQueueEntry>{entries, std::ssize(entries)}, queue_entry_view);
}

Response get_queued_event(Exchange& in) { return json_response(queue_entry_view(in, some_queue_entries(in).front())); }

Response delete_queued_events(Exchange& in) {
  DropQueuedAssets command;
  for (const AssetQueueEntry& entry : some_queue_entries(in))
    command.queued.push_back({entry.dag_id, entry.name, entry.uri});
  in.submit(command);
  return no_content();
}

void add_queued_event_routes(Routes& routes) {
  const Fields before{field::instant("before")};
  const auto add = [&](const char* path, const std::string& name, const std::string& subject,
                       Response (*get)(Exchange&)) {
    add_route(routes, "GET", path, "get_" + name, Role::Viewer, "Get " + subject, get).with_query(before);
    add_route(routes, "DELETE", path, "delete_" + name, Role::Op, "Drop " + subject, delete_queued_events)
        .with_query(before)
        .with_status(204);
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
  const Fields use = shape::of({text("dag_id")});
  const Fields asset =
      shape::of({text("name"), text("uri"), object("producing_tasks", use).list(), object("scheduled_dags", use).list(),
                 object("last_asset_event", shape::of({}, {instant("timestamp")}))});
  add_route(routes, "GET", all, "get_assets", Role::Viewer, "List assets", list_assets)
      .with_query(paging("id") + filters)
      .with_reply(shape::list("assets", asset));
  add_route(routes, "GET", all + "/aliases", "get_asset_aliases", Role::Viewer, "List asset aliases",
            list_asset_aliases)
      .with_query(paging("id") + Fields{text("name_pattern")});
  add_route(routes, "GET", all + "/aliases/{asset_alias_id}", "get_asset_alias", Role::Viewer, "Get an asset alias",
            get_asset_alias);
  add_route(routes, "GET", all + "/events", "get_asset_events", Role::Viewer, "List assets' updates", list_asset_events)
      .with_query(paging("timestamp") + sources + range("timestamp"));
  add_route(routes, "POST", all + "/events", "create_asset_event", Role::User, "Update an asset", create_asset_event)
      .with_body({integer("asset_id").required(), object("extra").otherwise(Json::object()), text("partition_key")});
  add_route(routes, "GET", all + "/{asset_id}", "get_asset", Role::Viewer, "Get an asset", get_asset);
  add_route(routes, "POST", all + "/{asset_id}/materialize", "materialize_asset", Role::User,
            "Trigger the DAG that updates an asset", materialize_asset)
      .with_body(trigger_fields());
  add_route(routes, "GET", "/api/v2/dags/{dag_id}/dagRuns/{dag_run_id}/upstreamAssetEvents",
            "get_upstream_asset_events", Role::Viewer, "List the updates that a run was made for",
            list_upstream_asset_events);
  add_queued_event_routes(routes);
}

}  // namespace etesian::api
