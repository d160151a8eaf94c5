#include <set>

#include "explain/why.hpp"
#include "server/listing.hpp"
#include "server/shapes.hpp"
#include "server/views.hpp"

namespace etesian::api {
namespace {

struct InstanceKey {
  std::string dag_id, run_id, task_id;
  int map_index = -1;
};
BOOST_DESCRIBE_STRUCT(InstanceKey, (), (dag_id, run_id, task_id, map_index))

/// These have no tally.
constexpr const char* unfinished_runs = "SELECT dag_id, run_id FROM run WHERE state IN ('queued', 'running')";
constexpr const char* instance_order = "dag_id; run_id; task_id; map_index";

/// Tasks that pass a test of what only their DAG knows.
struct DefinedTasks {
  /// Each is "dag_id task_id".
  Names keys;
  std::set<std::string> dag_ids;
};

DefinedTasks tasks_where(const Exchange& in, const std::function<bool(const Dag&, const Task&)>& test) {
  DefinedTasks chosen;
  for (const DagPtr& dag : dags_in_path(in)) {
    for (const Task& task : dag->tasks) {
      if (!test(*dag, task)) continue;
      chosen.keys.push_back(dag->dag_id + ' ' + task.task_id);
      chosen.dag_ids.insert(dag->dag_id);
    }
  }
  return chosen;
}

void filter_by_definition(const Exchange& in, const Json& filters, Listing& list) {
  const std::string is_chosen = "dag_id || ' ' || task_id IN (SELECT value FROM json_each(?))";
  const auto keep = [&](const DefinedTasks& chosen) {
    list.where("dag_id IN (SELECT value FROM json_each(?)) AND " + is_chosen, chosen.dag_ids, chosen.keys);
  };
  const auto having = [&](const Names& names, std::string Task::*member) {
    return tasks_where(in, [&](const Dag&, const Task& task) { return std::ranges::count(names, task.*member) > 0; });
  };
  if (const auto names = member_or<Names>(filters, "queue"); !names.empty()) keep(having(names, &Task::queue));
  if (const auto names = member_or<Names>(filters, "operator"); !names.empty())
    keep(having(names, &Task::operator_name));
  if (const auto names = member_or<Names>(filters, "pool"); !names.empty()) {
    // An instance has no pool of its own until it starts.
    list.where("pool IN (SELECT value FROM json_each(?)) OR pool = '' AND " + is_chosen, names,
               having(names, &Task::pool).keys);
  }
  if (const auto pattern = member_or<std::string>(filters, "task_display_name_pattern", "~"); pattern != "~") {
    keep(tasks_where(in, [&](const Dag&, const Task& task) {
      return in.database().first<int>("SELECT lower(?) LIKE '%' || lower(?) || '%'",
                                      task.display_name.value_or(task.task_id), pattern) == 1;
    }));
  }
  if (const auto group = optional_member<std::string>(filters, "task_group_id")) {
    keep(tasks_where(in, [&](const Dag& dag, const Task& task) {
      return task.group && std::ranges::count(dag.tasks_in_group(*group), task.task_id) > 0;
    }));
  }
}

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

/// The filters that suit the tallies as well as the instances.
Listing filtered_coarsely(const Exchange& in, const Json& filters, const char* from) {
  Listing list(in, from, filters);
  list.in_path("dag_id", "dag_id");
  list.in_path("dag_run_id", "run_id");
  list.one_of("dag_ids", "dag_id");
  list.one_of("dag_run_ids", "run_id");
  const std::vector<TaskState> states = states_wanted(in, filters);
  if (!states.empty()) list.where("t.state IN (SELECT value FROM json_each(?))", states);
  Listing runs(in, "run", filters);
  for (const char* column : {"logical_date", "run_after"}) runs.range(column, column);
  if (runs.filter_count() > 0) list.among("dag_id, run_id", runs);
  return list;
}

/// Changes no result, but keeps the search to the runs that can hold one. `total` is known if the tallies have all of
/// the list's filters.
void narrow_search(const Exchange& in, const Json& filters, Listing& list, Listing counts,
                   std::optional<long long> total) {
  constexpr long long few = 5000;
  const auto since =
      optional_member<Instant>(filters, filters.contains("end_date_gt") ? "end_date_gt" : "end_date_gte");
  if (since) counts.where("last_end >= ?", *since);
  // A tally's last_end leaves out nulls, which PostgreSQL puts first.
  if (total && filters.at("order_by") == Json::array({"-end_date"}) && !in.database().server()) {
    counts.order({{"end_date", "last_end"}}, "dag_id; run_id");
    list.among("dag_id, run_id", counts, unfinished_runs, list.offset() + list.limit());
  } else if (since || (counts.filter_count() > 0 && (total ? *total : counts.sum("total")) < few)) {
    list.among("dag_id, run_id", counts, unfinished_runs);
  }
}

const std::map<std::string, std::string>& instance_measures() {
  static const std::map<std::string, std::string> measures{
      {"start_date", "t.start_date"},
      {"end_date", "t.end_date"},
      {"duration", "t.end_date - t.start_date"},
      {"updated_at",
       "coalesce(t.end_date, t.start_date, (SELECT created_at FROM run r WHERE r.dag_id = t.dag_id AND r.run_id = "
       "t.run_id))"}};
  return measures;
}

void filter_finely(const Exchange& in, const Json& filters, Listing& list) {
  if (in.parameters.contains("task_id")) list.where("task_id = ? AND map_index >= 0", in.path("task_id"));
  list.equal("task_id", "task_id");
  list.one_of("task_ids", "task_id");
  for (const char* column : {"try_number", "map_index"}) list.one_of(column, column);
  list.one_of("executor", "NULL");
  list.one_of("version_number",
              "SELECT number FROM dag_version v WHERE v.dag_id = t.dag_id AND v.version = t.dag_version");
  filter_by_definition(in, filters, list);
  for (const auto& [name, sql] : instance_measures()) list.range(name, sql);
}

void order_instances(const Exchange& in, Listing& list) {
  std::map<std::string, std::string> columns = instance_measures();
  columns.insert({{"id", instance_order},
                  {"state", "t.state"},
                  {"map_index", "map_index"},
                  {"rendered_map_index", "map_index"},
                  {"try_number", "try_number"},
                  {"task_id", "task_id"},
                  {"operator", "operator_name"}});
  std::string from = "task_instance t";
  for (const char* column : {"logical_date", "run_after", "data_interval_start", "data_interval_end"}) {
    columns[column] = column;
    if (list.orders_by(column)) from = "run CROSS JOIN task_instance t USING (dag_id, run_id)";
  }
  if (list.orders_by("operator")) {
    list.order_from(from + operators_join, {{operators_of(dags_in_path(in))}});
  } else {
    list.order_from(from);
  }
  list.order(columns, instance_order);
}

/// By default unmapped instances come first, in the table's own order. If they fill the page, nothing need be sorted.
std::vector<InstanceKey> page_of_keys(const Listing& list, const Json& filters) {
  if (filters.at("order_by") == Json::array({"map_index"})) {
    Listing unmapped = list;
    unmapped.where("map_index = -1");
    if (auto page = unmapped.page<InstanceKey>(); std::ssize(page) == list.limit()) return page;
  }
  return list.page<InstanceKey>();
}

Response instances_matching(const Exchange& in, const Json& filters) {
  Listing list = filtered_coarsely(in, filters, "task_instance t");
  const Listing counts = filtered_coarsely(in, filters, "tally t");
  Listing untallied = list;
  untallied.where(fmt::format("(dag_id, run_id) IN ({})", unfinished_runs));
  filter_finely(in, filters, list);
  std::optional<long long> total;
  if (in.path("dag_run_id") == "~") {
    if (list.filter_count() == counts.filter_count()) total = counts.sum("total") + untallied.total();
    narrow_search(in, filters, list, counts, total);
  }
  order_instances(in, list);
  std::vector<TaskInstance> page;
  for (const InstanceKey& row : page_of_keys(list, filters)) {
    if (auto instance = in.store().instance({row.dag_id, row.run_id}, row.task_id, row.map_index))
      page.push_back(std::move(*instance));
  }
  return instance_collection(in, page, total ? *total : list.total());
}

Response list_instances(Exchange& in) {
  if (in.path("dag_id") != "~" && in.path("dag_run_id") != "~") {
    std::ignore = require_run(in);
  } else if (in.path("dag_id") != "~") {
    std::ignore = require_dag(in);
  }
  return instances_matching(in, in.query);
}

Response list_instances_by_body(Exchange& in) { return instances_matching(in, batch_filters(in.body)); }

Response list_mapped_instances(Exchange& in) {
  const Run run = require_run(in);
  const Task* task = require_dag(in)->find(in.path("task_id"));
  const std::optional<TaskInstance> any = in.store().task(run.key(), in.path("task_id"));
  if (!any || (any->map_index < 0 && (task == nullptr || !task->length))) {
    throw HttpError(404, fmt::format("run '{}' has no mapped task '{}'", run.run_id, in.path("task_id")));
  }
  return instances_matching(in, in.query);
}

Response get_instance(Exchange& in) { return json_response(instance_view(in, require_instance(in))); }

/// A try that has been retried or cleared is stored as it ended, and the instance then still has its number.
std::vector<TaskInstance> tries_of(const Exchange& in) {
  TaskInstance latest = require_instance(in);
  std::vector<TaskInstance> tries = in.database().all<TaskInstance>(
      "past_try WHERE dag_id = ? AND run_id = ? AND task_id = ? AND map_index = ? ORDER BY try_number", latest.dag_id,
      latest.run_id, latest.task_id, latest.map_index);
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

/// A task leaves each of its operator's extra links as an XCom.
Response get_links(Exchange& in) {
  constexpr std::string_view prefix = "_link_";
  const TaskInstance task = require_instance(in);
  Json links = Json::object();
  for (const XCom& xcom : in.database().all<XCom>(
           R"(xcom WHERE dag_id = ? AND run_id = ? AND task_id = ? AND map_index = ? AND "key" LIKE '_link_%')",
           task.dag_id, task.run_id, task.task_id, task.map_index)) {
    if (!xcom.key.starts_with(prefix)) continue;
    const Json url = user_value(xcom.value);
    links[xcom.key.substr(prefix.size())] =
        url.is_string() ? Json(in.context.masker().mask(url.get<std::string>())) : Json();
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
  routes.push_back({"GET",
                    all,
                    "get_task_instances",
                    Role::Viewer,
                    "List task instances; ~ is every DAG, or every run",
                    filters + Fields{text("task_id"), text("task_display_name_pattern"), text("task_group_id")},
                    {},
                    list_instances,
                    200,
                    instances});
  routes.push_back(
      {"POST",
       all + "/list",
       "get_task_instances_batch",
       Role::Viewer,
       "List task instances, with the filters in the body",
       {},
       batch_paging() + common +
           Fields{text("dag_ids").list(), text("dag_run_ids").list(), text("task_ids").list(), any("state").list()},
       list_instances_by_body,
       200,
       instances,
       true});
  routes.push_back({"GET",
                    one + "/listMapped",
                    "get_mapped_task_instances",
                    Role::Viewer,
                    "List a mapped task's instances",
                    filters,
                    {},
                    list_mapped_instances,
                    200,
                    instances});
  routes.push_back(
      {"GET", one, "get_task_instance", Role::Viewer, "Get a task instance", {}, {}, get_instance, 200, instance});
  routes.push_back({"GET",
                    mapped,
                    "get_mapped_task_instance",
                    Role::Viewer,
                    "Get one instance of a mapped task",
                    {},
                    {},
                    get_instance,
                    200,
                    instance});
  routes.push_back({"GET",
                    one + "/tries",
                    "get_task_instance_tries",
                    Role::Viewer,
                    "List a task instance's tries",
                    index,
                    {},
                    list_tries,
                    200,
                    instances});
  routes.push_back({"GET",
                    mapped + "/tries",
                    "get_mapped_task_instance_tries",
                    Role::Viewer,
                    "List a mapped instance's tries",
                    {},
                    {},
                    list_tries,
                    200,
                    instances});
  routes.push_back({"GET",
                    one + "/tries/{task_try_number}",
                    "get_task_instance_try_details",
                    Role::Viewer,
                    "Get one try",
                    index,
                    {},
                    get_try,
                    200,
                    instance});
  routes.push_back({"GET",
                    mapped + "/tries/{task_try_number}",
                    "get_mapped_task_instance_try_details",
                    Role::Viewer,
                    "Get one try of a mapped instance",
                    {},
                    {},
                    get_try,
                    200,
                    instance});
  const Fields holds = shape::of({object("dependencies", shape::of({text("name"), text("reason")})).list()});
  routes.push_back({"GET",
                    one + "/dependencies",
                    "get_task_instance_dependencies",
                    Role::Viewer,
                    "Say what a task instance waits for",
                    index,
                    {},
                    get_dependencies,
                    200,
                    holds});
  routes.push_back({"GET",
                    mapped + "/dependencies",
                    "get_task_instance_dependencies_by_map_index",
                    Role::Viewer,
                    "Say what a mapped instance waits for",
                    {},
                    {},
                    get_dependencies,
                    200,
                    holds});
  routes.push_back({"GET",
                    one + "/links",
                    "get_extra_links",
                    Role::Viewer,
                    "Get the links that a task instance's operator gave",
                    index,
                    {},
                    get_links,
                    200,
                    shape::of({object("extra_links"), integer("total_entries")})});
}

}  // namespace etesian::api
