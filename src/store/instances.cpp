#include "store/instances.hpp"

#include <functional>
#include <set>

#include "store/instance_listing.hpp"

// A million task instances are too many to count or sort for each request. So where it can, the list asks the table
// `tally`, which has a finished run's counts by state, and reads only the instances of the runs that can matter.
namespace etesian {
namespace {

/// These have no counts in `tally`.
constexpr const char* unfinished_runs = "SELECT dag_id, run_id FROM run WHERE state IN ('queued', 'running')";
constexpr const char* instance_order = "dag_id; run_id; task_id; map_index";
constexpr const char* instance_duration = "t.end_date - t.start_date";
constexpr const char* instance_updated_at =
    "coalesce(t.end_date, t.start_date,"
    " (SELECT created_at FROM run r WHERE r.dag_id = t.dag_id AND r.run_id = t.run_id))";

/// Visits the tasks of one DAG, or of all. A task's key is "dag_id task_id".
void for_each_task(Store& store, const std::optional<std::string>& only,
                   const std::function<void(const Dag&, const Task&, std::string key)>& visit) {
  for (const std::string& dag_id : only ? Names{*only} : store.database().all<std::string>("SELECT dag_id FROM dag")) {
    const DagPtr dag = store.dag(dag_id);
    if (!dag) continue;
    for (const Task& task : dag->tasks) visit(*dag, task, dag_id + ' ' + task.task_id);
  }
}

/// The filters on what no row has, such as a task's queue: the tasks that pass are found in their DAGs.
void filter_by_definition(Store& store, const InstanceFilter& filter, Listing& list) {
  const std::string is_chosen = "dag_id || ' ' || task_id IN (SELECT value FROM json_each(?))";
  const auto keep = [&](const std::function<bool(const Dag&, const Task&)>& passes) {
    std::set<std::string> dag_ids;
    Names keys;
    for_each_task(store, filter.dag_id, [&](const Dag& dag, const Task& task, std::string key) {
      if (!passes(dag, task)) return;
      dag_ids.insert(dag.dag_id);
      keys.push_back(std::move(key));
    });
    list.where("dag_id IN (SELECT value FROM json_each(?)) AND " + is_chosen, dag_ids, keys);
  };
  const auto has = [](const Names& names, const std::string& name) { return std::ranges::count(names, name) > 0; };
  if (!filter.queue.empty()) keep([&](const Dag&, const Task& task) { return has(filter.queue, task.queue); });
  if (!filter.operators.empty())
    keep([&](const Dag&, const Task& task) { return has(filter.operators, task.operator_name); });
  if (!filter.pool.empty()) {
    Names keys;
    for_each_task(store, filter.dag_id, [&](const Dag&, const Task& task, std::string key) {
      if (has(filter.pool, task.pool)) keys.push_back(std::move(key));
    });
    // An instance has no pool of its own until it starts.
    list.where("pool IN (SELECT value FROM json_each(?)) OR pool = '' AND " + is_chosen, filter.pool, keys);
  }
  if (const std::string pattern = filter.task_display_name_pattern.value_or("~"); pattern != "~") {
    keep([&](const Dag&, const Task& task) {
      return store.database().first<int>("SELECT lower(?) LIKE '%' || lower(?) || '%'",
                                         task.display_name.value_or(task.task_id), pattern) == 1;
    });
  }
  if (const auto& group = filter.task_group_id)
    keep([&](const Dag& dag, const Task& task) { return task.group && has(dag.tasks_in_group(*group), task.task_id); });
}

/// The filters that suit `tally` as well as `task_instance`.
Listing filtered_coarsely(Store& store, const DagScope& scope, const InstanceFilter& filter, const char* from) {
  Listing list(store.database(), from);
  list.within(scope);
  list.equal("dag_id", filter.dag_id);
  list.equal("run_id", filter.dag_run_id);
  list.one_of("dag_id", filter.dag_ids);
  list.one_of("run_id", filter.dag_run_ids);
  list.one_of("t.state", filter.state);
  Listing runs(store.database(), "run");
  runs.range("logical_date", filter.logical_date);
  runs.range("run_after", filter.run_after);
  if (runs.filter_count() > 0) list.among("dag_id, run_id", runs);
  return list;
}

void filter_finely(Store& store, const InstanceFilter& filter, Listing& list) {
  list.equal("task_id", filter.task_id);
  if (filter.only_mapped) list.where("map_index >= 0");
  list.one_of("task_id", filter.task_ids);
  list.one_of("try_number", filter.try_number);
  list.one_of("map_index", filter.map_index);
  list.one_of("NULL", filter.executor);
  list.one_of("SELECT number FROM dag_version v WHERE v.dag_id = t.dag_id AND v.version = t.dag_version",
              filter.version_number);
  filter_by_definition(store, filter, list);
  list.range(instance_duration, filter.duration);
  list.range("t.end_date", filter.end_date);
  list.range("t.start_date", filter.start_date);
  list.range(instance_updated_at, filter.updated_at);
}

/// Changes no result, but keeps the search to the runs that can hold one. `total` is known if `counts` has all of the
/// list's filters.
void narrow_search(Store& store, const InstanceFilter& filter, const Paging& paging, Listing& list, Listing counts,
                   std::optional<long long> total) {
  constexpr long long few = 5000;
  const std::optional<Instant> since = filter.end_date.gt ? filter.end_date.gt : filter.end_date.gte;
  counts.given("last_end >= ?", since);
  // A run's last_end leaves out nulls, which PostgreSQL puts first.
  if (total && paging.order_by == Names{"-end_date"} && paging.limit >= 0 && !store.database().server()) {
    counts.order(paging, {{"end_date", "last_end"}}, "dag_id; run_id");
    list.among("dag_id, run_id", counts, unfinished_runs, paging.offset + paging.limit);
  } else if (since || (counts.filter_count() > 0 && (total ? *total : counts.sum("total")) < few)) {
    list.among("dag_id, run_id", counts, unfinished_runs);
  }
}

void order_instances(Store& store, const InstanceFilter& filter, const Paging& paging, Listing& list) {
  std::map<std::string, std::string> columns{{"id", instance_order},          {"state", "t.state"},
                                             {"start_date", "t.start_date"},  {"end_date", "t.end_date"},
                                             {"duration", instance_duration}, {"updated_at", instance_updated_at},
                                             {"map_index", "map_index"},      {"rendered_map_index", "map_index"},
                                             {"try_number", "try_number"},    {"task_id", "task_id"},
                                             {"operator", "operator_name"}};
  std::string from = "task_instance t";
  for (const char* column : {"logical_date", "run_after", "data_interval_start", "data_interval_end"}) {
    columns[column] = column;
    if (paging.orders_by(column)) from = "run CROSS JOIN task_instance t USING (dag_id, run_id)";
  }
  paging.orders_by("operator") ? join_operators(list, from, store, filter.dag_id) : list.order_from(from);
  list.order(paging, columns, instance_order);
}

/// By default unmapped instances come first, in the table's own order. If they fill the page, nothing need be sorted.
std::vector<InstanceKey> keys_on_page(const Listing& list, const Paging& paging) {
  if (paging.order_by == Names{"map_index"}) {
    Listing unmapped = list;
    unmapped.where("map_index = -1");
    if (auto keys = unmapped.rows<InstanceKey>(paging); std::ssize(keys) == paging.limit) return keys;
  }
  return list.rows<InstanceKey>(paging);
}

}  // namespace

void join_operators(Listing& list, const std::string& from, Store& store, const std::optional<std::string>& dag_id) {
  Json operators = Json::array();
  for_each_task(store, dag_id, [&](const Dag&, const Task& task, std::string key) {
    Json& row = operators.emplace_back();
    row["task"] = std::move(key);
    row["operator"] = task.operator_name;
  });
  constexpr const char* join =
      " LEFT JOIN (SELECT DISTINCT value ->> 'task' AS task, value ->> 'operator' AS operator_name FROM json_each(?))"
      " AS defined ON defined.task = t.dag_id || ' ' || t.task_id";
  list.order_from(from + join, {{to_text(operators)}});
}

std::vector<TaskInstance> instances_at(Store& store, const std::vector<InstanceKey>& keys) {
  std::vector<TaskInstance> found;
  for (const InstanceKey& key : keys) {
    if (auto one = store.instance({key.dag_id, key.run_id}, key.task_id, key.map_index))
      found.push_back(std::move(*one));
  }
  return found;
}

Page<TaskInstance> page_of_instances(Store& store, const DagScope& scope, const InstanceFilter& filter,
                                     const Paging& paging) {
  Listing list = filtered_coarsely(store, scope, filter, "task_instance t");
  const Listing counts = filtered_coarsely(store, scope, filter, "tally t");
  Listing uncounted = list;
  uncounted.where(fmt::format("(dag_id, run_id) IN ({})", unfinished_runs));
  filter_finely(store, filter, list);
  std::optional<long long> total;
  if (!filter.dag_run_id) {
    if (list.filter_count() == counts.filter_count()) total = counts.sum("total") + uncounted.total();
    narrow_search(store, filter, paging, list, counts, total);
  }
  order_instances(store, filter, paging, list);
  const std::vector<InstanceKey> keys = keys_on_page(list, paging);
  return {instances_at(store, keys), total ? *total : list.total(paging, std::ssize(keys))};
}

std::vector<TaskInstance> past_tries(Store& store, const DagScope& scope, const TaskInstance& task) {
  return store.database().all<TaskInstance>(
      "past_try WHERE dag_id = ? AND run_id = ? AND task_id = ? AND map_index = ? ORDER BY try_number",
      scope.id_if_inside(task.dag_id), task.run_id, task.task_id, task.map_index);
}

std::optional<Rendered> rendered_of(Store& store, const DagScope& scope, const TaskInstance& task) {
  return store.database().first<Rendered>(
      "rendered WHERE dag_id = ? AND run_id = ? AND task_id = ? AND map_index = ? AND try_number = ?",
      scope.id_if_inside(task.dag_id), task.run_id, task.task_id, task.map_index, task.try_number);
}

}  // namespace etesian
