#include "ops/dags.hpp"
#include "server/paging.hpp"
#include "server/shapes.hpp"
#include "server/views.hpp"
#include "store/dags.hpp"
#include "store/statistics.hpp"

namespace etesian::api {
namespace {

Page<DagStatus> chosen_dags(const Exchange& in, const Paging& wanted) {
  auto filter = filters_of(in).get<DagFilter>();
  filter.username = in.user.username;
  return page_of_dags(in.store(), in.scope, filter, wanted);
}

/// The next run is worked out, not stored, so the store cannot order by it.
Page<DagStatus> page_by_next_run(const Exchange& in, const Paging& wanted) {
  Page<DagStatus> page = chosen_dags(in, {.order_by = wanted.order_by});
  const std::string& first = wanted.order_by.front();
  if (!first.ends_with("next_dagrun")) throw HttpError(400, "next_dagrun must come first in order_by");
  std::multimap<long long, DagStatus> ordered;
  for (DagStatus& status : std::exchange(page.rows, {})) {
    const std::optional<ScheduledRun> next = next_run(*in.store().dag(status.dag_id), status);
    const long long date = (next ? next->interval.start : Instant::max()).time_since_epoch().count();
    ordered.emplace(first.starts_with('-') ? -date : date, std::move(status));
  }
  long long place = 0;
  for (const auto& [date, status] : ordered) {
    if (place++ >= wanted.offset && std::ssize(page.rows) < wanted.limit) page.rows.push_back(status);
  }
  return page;
}

Response list_dags(Exchange& in) {
  const Paging wanted = paging_of(in);
  const auto page = wanted.orders_by("next_dagrun") ? page_by_next_run(in, wanted) : chosen_dags(in, wanted);
  return collection(in, "dags", page, dag_view);
}

DagStatus require_status(const Exchange& in) {
  const std::string& dag_id = in.path("dag_id");
  if (auto status = in.store().dag_status(dag_id); status && in.scope.contains(dag_id)) return *status;
  throw HttpError(404, fmt::format("there is no DAG '{}'", dag_id));
}

Json apply_pause(const Exchange& in, DagStatus status) {
  if (in.updates("is_paused")) {
    status.is_paused = in.body.at("is_paused");
    set_paused(in.scope, in.submitter(), status.dag_id, status.is_paused);
  }
  return dag_view(in, status);
}

Response patch_dags(Exchange& in) {
  // As in Airflow, leaving the pattern out must not change every DAG.
  if (!in.query.contains("dag_id_pattern")) return collection("dags", Json::array(), 0);
  return collection(in, "dags", chosen_dags(in, paging_of(in)), apply_pause);
}

Response get_dag(Exchange& in) { return json_response(dag_view(in, require_status(in))); }

Response patch_dag(Exchange& in) { return json_response(apply_pause(in, require_status(in))); }

Response remove_dag(Exchange& in) {
  delete_dag(in.scope, in.submitter(409), in.path("dag_id"));
  return no_content();
}

Response favorite_dag(Exchange& in) {
  add_favorite(in.store(), in.user.username, require_status(in));
  return no_content();
}

Response unfavorite_dag(Exchange& in) {
  if (remove_favorite(in.store(), in.user.username, require_status(in))) return no_content();
  throw HttpError(409, fmt::format("DAG '{}' is not one of your favourites", in.path("dag_id")));
}

/// Airflow's shape, from the params' defaults and what the document says of their forms.
Json params_view(const std::optional<std::string>& defaults, const Json& forms = Json::array()) {
  const auto param = [](Json value, Json description, Json schema) {
    return Json{{"value", std::move(value)}, {"description", std::move(description)}, {"schema", std::move(schema)}};
  };
  Json params = Json::object();
  const Json values = user_value(defaults.value_or("{}"));
  for (const auto& [name, value] : values.items()) params[name] = param(value, nullptr, Json::object());
  for (const Json& form : forms) {
    const Json schema = member_or(form, "schema", Json::object());
    params[form.at("name").get<std::string>()] =
        param(user_value(member_or<std::string>(form, "default", "null")), member_or<Json>(form, "description"),
              schema.is_string() ? user_value(schema.get<std::string>()) : schema);
  }
  return params;
}

Response get_dag_details(Exchange& in) {
  const DagStatus status = require_status(in);
  const DagPtr dag = require_dag(in);
  const Json document = stored_document(in.store(), *dag);
  Json view = dag_view(in, status);
  view.update(
      {{"catchup", dag->catchup},
       {"concurrency", dag->max_active_tasks},
       {"dag_run_timeout", dag->run_timeout ? Json(fmt::format("PT{}S", to_seconds(*dag->run_timeout))) : Json()},
       {"asset_expression", member_or<Json>(document, "triggered_by")},
       {"doc_md", dag->doc_md},
       {"start_date", dag->start_date},
       {"end_date", dag->end_date},
       {"is_paused_upon_creation", dag->paused_upon_creation},
       {"params", params_view(dag->params, member_or(document, "param_forms", Json::array()))},
       {"render_template_as_native_obj", member_or(document, "renders_native", false)},
       {"template_search_path", member_or<Json>(document, "template_searchpath")},
       {"default_args", nullptr},
       {"timezone", dag->timezone},
       {"dialect", dag->dialect},
       {"is_favorite", is_favorite(in.store(), in.user.username, status)},
       {"last_parsed", view["last_parsed_time"]},
       {"latest_dag_version", version_view(in, dag->dag_id, dag->version)}});
  return json_response(std::move(view));
}

Json delta_view(std::optional<Duration> delta) {
  if (!delta) return nullptr;
  const auto days = std::chrono::floor<std::chrono::days>(*delta);
  const auto seconds = std::chrono::floor<std::chrono::seconds>(*delta - days);
  return {{"__type", "TimeDelta"},
          {"days", days.count()},
          {"seconds", seconds.count()},
          {"microseconds", (*delta - days - seconds).count()}};
}

Json task_view(const Dag& dag, const Task& task, const Json& member = Json::object()) {
  const auto ids = [&](const std::vector<int>& positions) {
    Names names;
    for (const int at : positions) names.push_back(dag.tasks[at].task_id);
    std::ranges::sort(names);
    return names;
  };
  Json params = params_view(dag.params);
  params.update(params_view(task.params));
  return {{"task_id", task.task_id},
          {"task_display_name", task.display_name.value_or(task.task_id)},
          {"owner", task.owner},
          {"start_date", task.start_date ? task.start_date : dag.start_date},
          {"end_date", task.end_date ? task.end_date : dag.end_date},
          {"trigger_rule", task.trigger_rule},
          {"depends_on_past", task.depends_on_past},
          {"wait_for_downstream", task.wait_for_downstream},
          {"retries", task.retries},
          {"queue", task.queue},
          {"pool", task.pool},
          {"pool_slots", task.pool_slots},
          {"execution_timeout", delta_view(task.timeout)},
          {"retry_delay", delta_view(task.retry_delay)},
          {"retry_exponential_backoff", task.retry_backoff ? task.retry_multiplier : 0.0},
          {"priority_weight", task.priority_weight},
          {"weight_rule", task.weight_rule},
          {"upstream_task_ids", ids(task.upstream)},
          {"downstream_task_ids", ids(task.downstream)},
          {"operator_name", task.operator_name},
          {"class_ref", {{"module_path", nullptr}, {"class_name", task.operator_name}}},
          {"params", std::move(params)},
          {"is_mapped", task.length.has_value()},
          {"line", task.line},
          {"extra_links", Json::array()},
          {"ui_color", nullptr},
          {"ui_fgcolor", nullptr},
          {"template_fields", nullptr},
          {"doc_md", member_or<Json>(member, "doc_md")}};
}

Response list_tasks(Exchange& in) {
  const DagPtr dag = require_dag(in);
  const std::string order = in.query.at("order_by");
  const std::string key = order.substr(order.starts_with('-') ? 1 : 0);
  if (const Json sample = task_view(*dag, Task{}); !sample.contains(key) || sample[key].is_structured()) {
    throw HttpError(400, fmt::format("tasks cannot be ordered by '{}'", order));
  }
  std::multimap<Json, Json> ordered;
  const Json document = stored_document(in.store(), *dag);
  for (const Json& member : member_or(document, "tasks", Json::array())) {
    Json view = task_view(*dag, dag->require(member.at("task_id")), member);
    Json place = view[key];
    ordered.emplace(std::move(place), std::move(view));
  }
  Json::array_t rows;
  for (auto& [place, view] : ordered) rows.push_back(std::move(view));
  if (order.starts_with('-')) std::reverse(rows.begin(), rows.end());
  return collection("tasks", std::move(rows), std::ssize(dag->tasks));
}

Response get_task(Exchange& in) {
  const DagPtr dag = require_dag(in);
  const std::string& task_id = in.path("task_id");
  for (const Json& member : member_or(stored_document(in.store(), *dag), "tasks", Json::array())) {
    if (member.at("task_id") == task_id) return json_response(task_view(*dag, dag->require(task_id), member));
  }
  throw HttpError(404, fmt::format("DAG '{}' has no task '{}'", dag->dag_id, task_id));
}

Response list_tags(Exchange& in) {
  const auto pattern = optional_member<std::string>(in.query, "tag_name_pattern");
  return collection(in, "tags", page_of_tags(in.store(), in.scope, pattern, paging_of(in)),
                    [](const Exchange&, const Tag& tag) { return tag.name; });
}

Response get_dag_stats(Exchange& in) {
  const auto counted_dags = count_runs_by_dag(in.store(), in.scope, member_or<Names>(in.query, "dag_ids"));
  Json rows = Json::array();
  for (const auto& [dag_id, counts] : counted_dags) {
    Json stats = Json::array();
    for (const std::string_view state : names_of(RunState{}))
      stats.push_back({{"state", state}, {"count", counts.at(std::string(state))}});
    rows.push_back({{"dag_id", dag_id}, {"dag_display_name", display_name(in, dag_id)}, {"stats", std::move(stats)}});
  }
  return collection("dags", std::move(rows), std::ssize(counted_dags));
}

}  // namespace

void add_dag_routes(Routes& routes) {
  using namespace field;
  const Fields selectors{text("tags").list(),    choice("tags_match_mode", {"any", "all"}), text("owners").list(),
                         text("dag_id_pattern"), flag("exclude_stale").otherwise(true),     flag("paused")};
  const Fields filters = Fields{text("dag_display_name_pattern"),
                                flag("has_import_errors"),
                                choice<RunState>("last_dag_run_state"),
                                text("bundle_name"),
                                text("bundle_version"),
                                flag("has_asset_schedule"),
                                flag("is_favorite"),
                                text("asset_dependency"),
                                choice<RunState>("dag_run_state").list()} +
                         range("dag_run_start_date") + range("dag_run_end_date");
  const Fields pause{flag("is_paused").required()}, dags = shape::list("dags", shape::dag());
  const Fields details =
      shape::dag() +
      shape::of({flag("catchup"), text("timezone"), integer("dialect"), object("params")},
                {text("doc_md"), instant("start_date"), instant("end_date"), object("asset_expression")});
  const Fields task =
      shape::of({text("task_id"), text("operator_name"), text("owner"), choice<TriggerRule>("trigger_rule"),
                 integer("retries"), text("pool"), flag("is_mapped"), integer("line"), object("params"),
                 text("upstream_task_ids").list(), text("downstream_task_ids").list()});
  const Fields stats =
      shape::of({text("dag_id"), object("stats", shape::of({choice<RunState>("state"), integer("count")})).list()});
  const std::string all = "/api/v2/dags", one = all + "/{dag_id}";
  add_route(routes, "GET", all, "get_dags", Role::Viewer, "List DAGs", list_dags)
      .with_query(paging("dag_id") + selectors + filters)
      .with_reply(dags);
  add_route(routes, "PATCH", all, "patch_dags", Role::User,
            "Pause or unpause a page of the DAGs that match dag_id_pattern", patch_dags)
      .with_query(paging() + selectors + update_mask())
      .with_body(pause)
      .with_reply(dags);
  add_route(routes, "GET", one, "get_dag", Role::Viewer, "Get a DAG", get_dag).with_reply(shape::dag());
  add_route(routes, "PATCH", one, "patch_dag", Role::User, "Pause or unpause a DAG", patch_dag)
      .with_query(update_mask())
      .with_body(pause)
      .with_reply(shape::dag());
  add_route(routes, "DELETE", one, "delete_dag", Role::User, "Forget a DAG and all its history", remove_dag)
      .with_status(204);
  add_route(routes, "POST", one + "/favorite", "favorite_dag", Role::Viewer, "Add a DAG to one's favourites",
            favorite_dag)
      .with_status(204);
  add_route(routes, "POST", one + "/unfavorite", "unfavorite_dag", Role::Viewer, "Take a DAG out of one's favourites",
            unfavorite_dag)
      .with_status(204);
  add_route(routes, "GET", one + "/details", "get_dag_details", Role::Viewer,
            "Get a DAG with its params and documentation", get_dag_details)
      .with_reply(details);
  add_route(routes, "GET", one + "/tasks", "get_tasks", Role::Viewer, "List a DAG's tasks", list_tasks)
      .with_query({text("order_by").otherwise("task_id")})
      .with_reply(shape::list("tasks", task));
  add_route(routes, "GET", one + "/tasks/{task_id}", "get_task", Role::Viewer, "Get a task's definition", get_task)
      .with_reply(task);
  add_route(routes, "GET", "/api/v2/dagTags", "get_dag_tags", Role::Viewer, "List the tags in use", list_tags)
      .with_query(paging("name") + Fields{text("tag_name_pattern")})
      .with_reply(shape::of({text("tags").list(), integer("total_entries")}));
  add_route(routes, "GET", "/api/v2/dagStats", "get_dag_stats", Role::Viewer, "Count each DAG's runs by state",
            get_dag_stats)
      .with_query({text("dag_ids").list()})
      .with_reply(shape::list("dags", stats));
}

}  // namespace etesian::api
