#include "server/listing.hpp"
#include "server/shapes.hpp"
#include "server/views.hpp"

namespace etesian::api {
namespace {

std::string of_latest_run(std::string_view column) {
  return fmt::format("(SELECT {} FROM run WHERE run.dag_id = dag.dag_id ORDER BY position DESC, run_id DESC LIMIT 1)",
                     column);
}

void filter_by_runs(const Exchange& in, Listing& list) {
  list.equal("last_dag_run_state", of_latest_run("state"));
  Listing runs(in, "run");
  runs.one_of("dag_run_state", "state");
  runs.range("dag_run_start_date", "start_date");
  runs.range("dag_run_end_date", "end_date");
  if (runs.filter_count() > 0) list.among("dag_id", runs);
}

Listing chosen_dags(const Exchange& in) {
  Listing list(in, "dag JOIN dag_version USING (dag_id, version)");
  constexpr const char* triggers =
      "SELECT 1 FROM asset_use u WHERE u.dag_id = dag.dag_id AND u.version = dag.version AND role = 'trigger'";
  if (member_or(in.query, "exclude_stale", true)) list.where("is_active = 1");
  list.equal("paused", "is_paused");
  list.like("dag_id_pattern", "dag_id");
  list.like("dag_display_name_pattern", "display_name");
  list.given("tags",
             in.query.value("tags_match_mode", "") == "all"
                 ? "NOT EXISTS (SELECT 1 FROM json_each(?) WHERE value NOT IN (SELECT value FROM json_each(tags)))"
                 : "EXISTS (SELECT 1 FROM json_each(?) WHERE value IN (SELECT value FROM json_each(tags)))");
  list.given("owners", "EXISTS (SELECT 1 FROM json_each(?) WHERE lower(owners) LIKE '%' || lower(value) || '%')");
  list.equal("has_import_errors", "SELECT count(*) FROM dag_file WHERE path = file AND errors <> '[]'");
  list.equal("bundle_name", fmt::format("'{}'", only_bundle));
  list.equal("bundle_version", "NULL");
  list.equal("has_asset_schedule", fmt::format("CAST(EXISTS ({}) AS INTEGER)", triggers));
  list.given(
      "asset_dependency",
      fmt::format("EXISTS ({} AND lower(coalesce(name, '') || ' ' || coalesce(uri, '')) LIKE '%' || lower(?) || '%')",
                  triggers));
  if (const auto wanted = optional_member<bool>(in.query, "is_favorite")) {
    list.where(fmt::format("dag_id {} (SELECT dag_id FROM favorite WHERE username = ?)", *wanted ? "IN" : "NOT IN"),
               in.user.username);
  }
  filter_by_runs(in, list);
  list.order({{"dag_id", "dag_id"},
              {"dag_display_name", "display_name"},
              {"next_dagrun", "NULL"},
              {"state", of_latest_run("state")},
              {"last_run_state", of_latest_run("state")},
              {"start_date", of_latest_run("start_date")},
              {"last_run_start_date", of_latest_run("start_date")}},
             "dag_id");
  return list;
}

/// The next run is worked out, not stored, so SQL cannot order by it.
std::vector<DagStatus> page_by_next_run(const Exchange& in, const Listing& list) {
  const std::string first = in.query.at("order_by").at(0);
  if (!first.ends_with("next_dagrun")) throw HttpError(400, "next_dagrun must come first in order_by");
  std::multimap<long long, DagStatus> ordered;
  for (DagStatus& status : list.all<DagStatus>()) {
    const std::optional<ScheduledRun> next = next_run(*in.store().dag(status.dag_id), status);
    const long long date = (next ? next->interval.start : Instant::max()).time_since_epoch().count();
    ordered.emplace(first.starts_with('-') ? -date : date, std::move(status));
  }
  std::vector<DagStatus> page;
  long long place = 0;
  for (const auto& [date, status] : ordered) {
    if (place++ >= list.offset() && std::ssize(page) < list.limit()) page.push_back(status);
  }
  return page;
}

Response list_dags(Exchange& in) {
  const Listing list = chosen_dags(in);
  Json rows = Json::array();
  for (const DagStatus& status : list.orders_by("next_dagrun") ? page_by_next_run(in, list) : list.page<DagStatus>()) {
    rows.push_back(dag_view(in, status));
  }
  return collection("dags", std::move(rows), list.total());
}

DagStatus require_status(const Exchange& in) {
  if (auto status = in.store().dag_status(in.path("dag_id"))) return *status;
  throw HttpError(404, fmt::format("there is no DAG '{}'", in.path("dag_id")));
}

Json apply_pause(const Exchange& in, DagStatus status) {
  if (in.updates("is_paused")) {
    status.is_paused = in.body.at("is_paused");
    in.submit(SetPaused{status.dag_id, status.is_paused});
  }
  return dag_view(in, status);
}

Response patch_dags(Exchange& in) {
  const Listing list = chosen_dags(in);
  const long long total = list.total();
  Json rows = Json::array();
  // As in Airflow, leaving the pattern out must not change every DAG.
  if (!in.query.contains("dag_id_pattern")) return collection("dags", rows, 0);
  for (const DagStatus& status : list.page<DagStatus>()) rows.push_back(apply_pause(in, status));
  return collection("dags", std::move(rows), total);
}

Response get_dag(Exchange& in) { return json_response(dag_view(in, require_status(in))); }

Response patch_dag(Exchange& in) { return json_response(apply_pause(in, require_status(in))); }

Response delete_dag(Exchange& in) {
  in.submit(DeleteDag{in.path("dag_id")}, 409);
  return no_content();
}

Response add_favorite(Exchange& in) {
  in.database().execute("INSERT INTO favorite VALUES (?, ?) ON CONFLICT DO NOTHING", in.user.username,
                        require_status(in).dag_id);
  return no_content();
}

Response remove_favorite(Exchange& in) {
  const std::string dag_id = require_status(in).dag_id;
  if (in.database().execute("DELETE FROM favorite WHERE username = ? AND dag_id = ?", in.user.username, dag_id) == 0)
    throw HttpError(409, fmt::format("DAG '{}' is not one of your favourites", dag_id));
  return no_content();
}

bool is_favorite(const Exchange& in, const std::string& dag_id) {
  return in.database()
      .first<int>("SELECT 1 FROM favorite WHERE username = ? AND dag_id = ?", in.user.username, dag_id)
      .has_value();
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
  const Json document = stored_document(in.database(), *dag);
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
       {"is_favorite", is_favorite(in, dag->dag_id)},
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
          {"retry_exponential_backoff", task.retry_backoff},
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
  const Json document = stored_document(in.database(), *dag);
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
  for (const Json& member : member_or(stored_document(in.database(), *dag), "tasks", Json::array())) {
    if (member.at("task_id") == task_id) return json_response(task_view(*dag, dag->require(task_id), member));
  }
  throw HttpError(404, fmt::format("DAG '{}' has no task '{}'", dag->dag_id, task_id));
}

struct TagRow {
  std::string name;
};
BOOST_DESCRIBE_STRUCT(TagRow, (), (name))

Response list_tags(Exchange& in) {
  Listing list(
      in, "(SELECT DISTINCT value AS name FROM dag JOIN dag_version USING (dag_id, version), json_each(tags)) AS tag");
  list.like("tag_name_pattern", "name");
  list.order({{"name", "name"}}, "name");
  Json rows = Json::array();
  for (const TagRow& tag : list.page<TagRow>()) rows.push_back(tag.name);
  return collection("tags", std::move(rows), list.total());
}

Response get_dag_stats(Exchange& in) {
  Listing list(in, "dag");
  list.one_of("dag_ids", "dag_id");
  list.where("EXISTS (SELECT 1 FROM run WHERE run.dag_id = dag.dag_id)");
  list.order({}, "dag_id");
  Json rows = Json::array();
  for (const DagStatus& status : list.all<DagStatus>()) {
    Json stats = Json::array();
    for (const std::string_view state : names_of(RunState{})) {
      const auto count = in.database().first<long long>("SELECT count(*) FROM run WHERE state = ? AND dag_id = ?",
                                                        state, status.dag_id);
      stats.push_back({{"state", state}, {"count", count}});
    }
    rows.push_back({{"dag_id", status.dag_id},
                    {"dag_display_name", display_name(in, status.dag_id)},
                    {"stats", std::move(stats)}});
  }
  const long long total = std::ssize(rows);
  return collection("dags", std::move(rows), total);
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
  routes.push_back({"GET",
                    all,
                    "get_dags",
                    Role::Viewer,
                    "List DAGs",
                    paging("dag_id") + selectors + filters,
                    {},
                    list_dags,
                    200,
                    dags});
  routes.push_back({"PATCH", all, "patch_dags", Role::User,
                    "Pause or unpause a page of the DAGs that match dag_id_pattern",
                    paging() + selectors + update_mask(), pause, patch_dags, 200, dags});
  routes.push_back({"GET", one, "get_dag", Role::Viewer, "Get a DAG", {}, {}, get_dag, 200, shape::dag()});
  routes.push_back({"PATCH", one, "patch_dag", Role::User, "Pause or unpause a DAG", update_mask(), pause, patch_dag,
                    200, shape::dag()});
  routes.push_back(
      {"DELETE", one, "delete_dag", Role::User, "Forget a DAG and all its history", {}, {}, delete_dag, 204});
  routes.push_back({"POST",
                    one + "/favorite",
                    "favorite_dag",
                    Role::Viewer,
                    "Add a DAG to one's favourites",
                    {},
                    {},
                    add_favorite,
                    204});
  routes.push_back({"POST",
                    one + "/unfavorite",
                    "unfavorite_dag",
                    Role::Viewer,
                    "Take a DAG out of one's favourites",
                    {},
                    {},
                    remove_favorite,
                    204});
  routes.push_back({"GET",
                    one + "/details",
                    "get_dag_details",
                    Role::Viewer,
                    "Get a DAG with its params and documentation",
                    {},
                    {},
                    get_dag_details,
                    200,
                    details});
  routes.push_back({"GET",
                    one + "/tasks",
                    "get_tasks",
                    Role::Viewer,
                    "List a DAG's tasks",
                    {text("order_by").otherwise("task_id")},
                    {},
                    list_tasks,
                    200,
                    shape::list("tasks", task)});
  routes.push_back({"GET",
                    one + "/tasks/{task_id}",
                    "get_task",
                    Role::Viewer,
                    "Get a task's definition",
                    {},
                    {},
                    get_task,
                    200,
                    task});
  routes.push_back({"GET",
                    "/api/v2/dagTags",
                    "get_dag_tags",
                    Role::Viewer,
                    "List the tags in use",
                    paging("name") + Fields{text("tag_name_pattern")},
                    {},
                    list_tags,
                    200,
                    shape::of({text("tags").list(), integer("total_entries")})});
  routes.push_back({"GET",
                    "/api/v2/dagStats",
                    "get_dag_stats",
                    Role::Viewer,
                    "Count each DAG's runs by state",
                    {text("dag_ids").list()},
                    {},
                    get_dag_stats,
                    200,
                    shape::list("dags", stats)});
}

}  // namespace etesian::api
