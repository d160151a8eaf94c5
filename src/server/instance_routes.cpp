#include "explain/why.hpp"
#include "server/paging.hpp"
#include "server/shapes.hpp"
#include "server/views.hpp"
#include "store/instances.hpp"
#include "store/xcoms.hpp"

namespace etesian::api {
namespace {

std::vector<TaskState> states_wanted(const Exchange& in, const Json& filters) {
  std::vector<TaskState> states;
  for (const Json& state : member_or(filters, "state", Json::array())) {
    const std::string name = state.is_string() ? state.get<std::string>() : to_text(state);
    const Result<TaskState> known = parse_name<TaskState>(name == "null" || name == "no_status" ? "none" : name);
    if (!known) throw invalid({in.route.body.empty() ? "query" : "body", "state"}, known.error().cause, "enum");
    states.push_back(*known);
  }
  return states;
}

Response list_any_instances(Exchange& in) {
  Json given = filters_of(in);
  given["state"] = states_wanted(in, given);
  auto filter = given.get<InstanceFilter>();
  filter.operators = member_or<Names>(given, "operator");
  filter.only_mapped = in.parameters.contains("task_id");
  const Page<TaskInstance> page = page_of_instances(in.store(), in.scope, filter, paging_of(in));
  return collection(in, "task_instances", page, instance_view);
}

Response list_instances(Exchange& in) {
  if (in.path("dag_id") != "~" && in.path("dag_run_id") != "~") {
    std::ignore = require_run(in);
  } else if (in.path("dag_id") != "~") {
    std::ignore = require_dag(in);
  }
  return list_any_instances(in);
}

Response list_mapped_instances(Exchange& in) {
  const Run run = require_run(in);
  const Task* task = require_dag(in)->find(in.path("task_id"));
  const std::optional<TaskInstance> any = in.store().task(run.key(), in.path("task_id"));
  if (!any || (any->map_index < 0 && (task == nullptr || !task->length))) {
    throw HttpError(404, fmt::format("run '{}' has no mapped task '{}'", run.run_id, in.path("task_id")));
  }
  return list_any_instances(in);
}

Response get_instance(Exchange& in) { return json_response(instance_view(in, require_instance(in))); }

/// The instance is the latest try, unless it is waiting to run again: it then still has the number of a past try.
std::vector<TaskInstance> tries_of(const Exchange& in) {
  TaskInstance latest = require_instance(in);
  std::vector<TaskInstance> tries = past_tries(in.store(), in.scope, latest);
  if (tries.empty() || tries.back().try_number < latest.try_number) tries.push_back(std::move(latest));
  return tries;
}

Response list_tries(Exchange& in) { return instance_collection(in, tries_of(in)); }

Response get_try(Exchange& in) {
  const int number = in.path_integer("task_try_number");
  for (const TaskInstance& one : tries_of(in)) {
    if (one.try_number == number) return json_response(instance_view(in, one));
  }
  throw HttpError(404, fmt::format("task '{}' has no try {}", in.path("task_id"), number));
}

/// What holds the task up, if anything does: the chain that `why` gives.
Response get_dependencies(Exchange& in) {
  const TaskInstance task = require_instance(in);
  Json rows = Json::array();
  if (!is_finished(task.state) && task.state != TaskState::Running && in.store().dag(task.dag_id)) {
    for (const Link& link : why(in.workspace(), {task.dag_id, task.run_id, task.task_id, task.map_index}).chain) {
      rows.push_back({{"name", link.code}, {"reason", link.text}});
    }
  }
  return json_response(Json::object({{"dependencies", std::move(rows)}}));
}

Response get_links(Exchange& in) {
  Json links = Json::object();
  for (const XCom& link : links_of(in.store(), in.scope, require_instance(in))) {
    const Json url = user_value(link.value);
    links[link.key] = url.is_string() ? Json(in.context.masker().mask(url.get<std::string>())) : Json();
  }
  const auto total = static_cast<long long>(links.size());
  return collection("extra_links", std::move(links), total);
}

}  // namespace

void add_instance_routes(Routes& routes) {
  using namespace field;
  const Fields common = range("run_after") + range("logical_date") + range("start_date") + range("end_date") +
                        range("duration", Field::Kind::Number) +
                        Fields{text("pool").list(), text("queue").list(), text("executor").list()};
  const Fields filters = paging("map_index") + common + range("updated_at") +
                         Fields{text("state").list(), integer("version_number").list(), integer("try_number").list(),
                                text("operator").list(), integer("map_index").list()};
  const Fields index{integer("map_index").otherwise(-1)}, instance = shape::instance(), instances = shape::instances();
  const std::string all = "/api/v2/dags/{dag_id}/dagRuns/{dag_run_id}/taskInstances", one = all + "/{task_id}",
                    mapped = one + "/{map_index}";
  add_route(routes, "GET", all, "get_task_instances", Role::Viewer, "List task instances; ~ is every DAG, or every run",
            list_instances)
      .with_query(filters + Fields{text("task_id"), text("task_display_name_pattern"), text("task_group_id")})
      .with_reply(instances);
  add_route(routes, "POST", all + "/list", "get_task_instances_batch", Role::Viewer,
            "List task instances, with the filters in the body", list_any_instances)
      .with_body(
          batch_paging() + common +
          Fields{text("dag_ids").list(), text("dag_run_ids").list(), text("task_ids").list(), any("state").list()})
      .with_reply(instances)
      .changes_nothing = true;
  add_route(routes, "GET", one + "/listMapped", "get_mapped_task_instances", Role::Viewer,
            "List a mapped task's instances", list_mapped_instances)
      .with_query(filters)
      .with_reply(instances);
  add_route(routes, "GET", one, "get_task_instance", Role::Viewer, "Get a task instance", get_instance)
      .with_reply(instance);
  add_route(routes, "GET", mapped, "get_mapped_task_instance", Role::Viewer, "Get one instance of a mapped task",
            get_instance)
      .with_reply(instance);
  add_route(routes, "GET", one + "/tries", "get_task_instance_tries", Role::Viewer, "List a task instance's tries",
            list_tries)
      .with_query(index)
      .with_reply(instances);
  add_route(routes, "GET", mapped + "/tries", "get_mapped_task_instance_tries", Role::Viewer,
            "List a mapped instance's tries", list_tries)
      .with_reply(instances);
  add_route(routes, "GET", one + "/tries/{task_try_number}", "get_task_instance_try_details", Role::Viewer,
            "Get one try", get_try)
      .with_query(index)
      .with_reply(instance);
  add_route(routes, "GET", mapped + "/tries/{task_try_number}", "get_mapped_task_instance_try_details", Role::Viewer,
            "Get one try of a mapped instance", get_try)
      .with_reply(instance);
  const Fields holds = shape::of({object("dependencies", shape::of({text("name"), text("reason")})).list()});
  add_route(routes, "GET", one + "/dependencies", "get_task_instance_dependencies", Role::Viewer,
            "Say what a task instance waits for", get_dependencies)
      .with_query(index)
      .with_reply(holds);
  add_route(routes, "GET", mapped + "/dependencies", "get_task_instance_dependencies_by_map_index", Role::Viewer,
            "Say what a mapped instance waits for", get_dependencies)
      .with_reply(holds);
  add_route(routes, "GET", one + "/links", "get_extra_links", Role::Viewer,
            "Get the links that a task instance's operator gave", get_links)
      .with_query(index)
      .with_reply(shape::of({object("extra_links"), integer("total_entries")}));
}

}  // namespace etesian::api
