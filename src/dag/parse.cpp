#include <set>

#include "base/text.hpp"
#include "dag/dag.hpp"

namespace etesian {
namespace {

[[noreturn]] void refuse(const Task& task, const std::string& cause, std::string fix = {}) {
  throw Failure(Diagnostic{{task.file, task.line}, fmt::format("task '{}' {}", task.task_id, cause), std::move(fix)});
}

/// Ids become parts of paths and of messages. Letters of any script are welcome.
bool is_usable_id(std::string_view id) {
  const auto characters = std::ranges::count_if(id, [](char byte) { return (byte & 0xC0) != 0x80; });
  return characters > 0 && characters <= 250 && std::ranges::all_of(id, [](unsigned char byte) {
           return byte >= 0x80 || std::isalnum(byte) != 0 || byte == '_' || byte == '-' || byte == '.';
         });
}
constexpr const char* id_rule = "use 1 to 250 letters, digits, dots, dashes and underscores";

std::optional<std::string> params_in(const Json& object) {
  return object.contains("params") ? optional_member<std::string>(object, "params") : "{}";
}

Task read_task(const Json& json, const Dag& dag) {
  auto task = json.get<Task>();
  if (task.file.empty()) task.file = dag.file;
  task.operator_name = member_or<std::string>(json, "operator");
  task.params = params_in(json);
  if (const auto native = json.find("native"); native != json.end() && !native->is_null()) {
    task.native_kind = native->at("kind");
    task.native = to_text(*native);
  }
  task.depends_on_past |= task.wait_for_downstream;
  if (!is_usable_id(task.task_id)) refuse(task, "has an id that cannot be used", id_rule);
  std::ranges::for_each(task.outlets, check_asset_ref);
  std::ranges::for_each(task.inlets, check_asset_ref);
  if (task.pool_slots < 1) refuse(task, "has pool_slots below 1", "set pool_slots to 1 or more");
  return task;
}

Length read_length(const Json& json, const Task& task, const Dag& dag) {
  if (json.is_number_unsigned()) return {.literal = json};
  if (!json.is_object() || json.size() != 1) refuse(task, "has a length that cannot be read");
  Length length{.kind = parse_name<LengthKind>(json.begin().key()).value()};
  if (length.kind == LengthKind::Task) {
    length.task_id = dag.require(json.front()).task_id;
  } else {
    for (const Json& part : json.front()) length.parts.push_back(read_length(part, task, dag));
  }
  return length;
}

void read_tasks(const Json& list, Dag& dag) {
  dag.tasks.reserve(list.size());
  for (const Json& json : list) {
    const Task& task = dag.tasks.emplace_back(read_task(json, dag));
    if (!dag.positions.emplace(task.task_id, dag.tasks.size() - 1).second) {
      refuse(task, "is defined twice", "give each task an id of its own");
    }
  }
  for (int at = 0; at < std::ssize(dag.tasks); ++at) {
    Task& task = dag.tasks[at];
    if (const auto length = optional_member<Json>(list[at], "length")) task.length = read_length(*length, task, dag);
    if (task.mapped_group && !task.length) refuse(task, "is in a mapped group, but has no length");
    for (const std::string& id : member_or<std::set<std::string>>(list[at], "upstream")) {
      const auto found = dag.positions.find(id);
      if (found == dag.positions.end()) {
        refuse(dag.tasks[at], fmt::format("comes after '{}', which is not in the DAG", id),
               suggest(id, dag.task_ids()));
      }
      dag.tasks[at].upstream.push_back(found->second);
      dag.tasks[found->second].downstream.push_back(at);
    }
  }
}

/// Every task that is left over has a parent that is left over, so walking up must come round.
[[noreturn]] void refuse_cycle(const Dag& dag, const std::vector<size_t>& unmet) {
  const auto left_over = [&](int at) { return unmet[at] > 0; };
  const auto parent = [&](int at) { return *std::ranges::find_if(dag.tasks[at].upstream, left_over); };
  int start = 0;
  while (!left_over(start)) ++start;
  for (std::set<int> seen; seen.insert(start).second;) start = parent(start);
  Names path{dag.tasks[start].task_id};
  for (int at = parent(start); at != start; at = parent(at)) path.push_back(dag.tasks[at].task_id);
  path.push_back(path.front());
  std::ranges::reverse(path);
  refuse(dag.tasks[start], fmt::format("is in a cycle in DAG '{}': {}", dag.dag_id, fmt::join(path, " >> ")),
         "remove one of these dependencies");
}

/// Sets each task's depth, and returns the tasks with parents before children.
std::vector<int> sort_tasks(Dag& dag) {
  std::vector<size_t> unmet;
  std::vector<int> order;
  for (int at = 0; at < std::ssize(dag.tasks); ++at) {
    if (unmet.emplace_back(dag.tasks[at].upstream.size()) == 0) order.push_back(at);
  }
  for (size_t done = 0; done < order.size(); ++done) {
    const Task& task = dag.tasks[order[done]];
    for (const int child : task.downstream) {
      dag.tasks[child].depth = std::max(dag.tasks[child].depth, task.depth + 1);
      if (--unmet[child] == 0) order.push_back(child);
    }
  }
  if (order.size() < dag.tasks.size()) refuse_cycle(dag, unmet);
  return order;
}

/// `order` must put each task after those that `edges` lead to.
void sum_priorities(Dag& dag, const std::vector<int>& order, WeightRule rule, std::vector<int> Task::*edges) {
  if (std::ranges::find(dag.tasks, rule, &Task::weight_rule) == dag.tasks.end()) return;
  std::vector<long long> sums(dag.tasks.size());
  for (const int at : order) {
    Task& task = dag.tasks[at];
    sums[at] = task.priority_weight;
    // A long chain would otherwise be walked once for each of its tasks.
    if ((task.*edges).size() == 1) {
      sums[at] += sums[(task.*edges).front()];
    } else {
      for (const int relative : dag.reach({at}, edges)) sums[at] += dag.tasks[relative].priority_weight;
    }
    if (task.weight_rule == rule) task.priority = sums[at];
  }
}

void set_priorities(Dag& dag, std::vector<int> order) {
  for (Task& task : dag.tasks) task.priority = task.priority_weight;
  sum_priorities(dag, order, WeightRule::Upstream, &Task::upstream);
  std::ranges::reverse(order);
  sum_priorities(dag, order, WeightRule::Downstream, &Task::downstream);
}

/// A setup guards everything below it, or with teardowns only what lies between it and them.
void link_setups(Dag& dag) {
  for (int setup = 0; setup < std::ssize(dag.tasks); ++setup) {
    if (!dag.tasks[setup].is_setup) continue;
    const std::vector<int>& children = dag.tasks[setup].downstream;
    std::vector<int> teardowns;
    std::ranges::copy_if(children, std::back_inserter(teardowns), [&](int at) { return dag.tasks[at].is_teardown; });
    std::vector<int> before_teardown = dag.reach(teardowns, &Task::upstream);
    std::ranges::sort(before_teardown);
    for (const int at : dag.reach(children, &Task::downstream)) {
      if (dag.tasks[at].is_teardown || !(teardowns.empty() || std::ranges::binary_search(before_teardown, at)))
        continue;
      dag.tasks[at].indirect_setups.push_back(setup);
      dag.tasks[setup].guarded.push_back(at);
    }
  }
}

/// Teardowns don't decide a run's state unless they ask to, so the tasks before them are the leaves.
void mark_leaves(Dag& dag) {
  const auto ignored = [&](const Task& task) { return task.is_teardown && !task.on_failure_fail_dagrun; };
  for (Task& task : dag.tasks) {
    task.is_leaf =
        !ignored(task) && std::ranges::all_of(task.downstream, [&](int at) { return ignored(dag.tasks[at]); });
  }
  if (std::ranges::any_of(dag.tasks, &Task::is_leaf)) return;
  for (Task& task : dag.tasks) task.is_leaf = task.downstream.empty();
}

Restriction restriction_of(const Dag& dag) {
  Restriction restriction{dag.start_date, dag.end_date, dag.catchup};
  for (const Task& task : dag.tasks) {
    if (task.start_date)
      restriction.earliest = std::min(*task.start_date, restriction.earliest.value_or(Instant::max()));
    if (task.end_date) restriction.latest = std::max(*task.end_date, restriction.latest.value_or(Instant::min()));
  }
  return restriction;
}

void read_dag(const Json& document, Dag& dag) {
  if (member_or(document, "format", 0) != 1) throw Failure("the DAG document is not in format 1", "upgrade etesian");
  document.get_to(dag);
  if (!is_usable_id(dag.dag_id)) throw Failure(fmt::format("'{}' cannot be used as a DAG id", dag.dag_id), id_rule);
  if (dag.dialect != 2 && dag.dialect != 3) throw Failure("the dialect must be 2 or 3");
  dag.params = params_in(document);
  dag.zone = find_time_zone(dag.timezone).value();
  dag.timetable = make_timetable(member_or(document, "schedule", Json{{"kind", "none"}}), dag.zone).value();
  for (const Watcher& watcher : dag.watchers) {
    if (!watcher.asset.is_definition()) throw Failure("a watcher's asset needs a name and a URI");
  }
  if (const auto condition = member_or<Json>(document, "triggered_by"); !condition.is_null()) {
    dag.triggered_by = read_asset_condition(condition);
  }
  if (document.contains("tasks")) read_tasks(document["tasks"], dag);
  set_priorities(dag, sort_tasks(dag));
  link_setups(dag);
  mark_leaves(dag);
  dag.restriction = restriction_of(dag);
}

}  // namespace

Result<DagPtr> parse_dag(const Json& document, std::string version) {
  auto dag = std::make_shared<Dag>();
  dag->version = std::move(version);
  Diagnostic problem;
  try {
    read_dag(document, *dag);
    return DagPtr(std::move(dag));
  } catch (const Failure& failure) {
    problem = failure.diagnostic();
  } catch (const Json::exception& error) {
    problem.cause = fmt::format("DAG '{}' has an argument of the wrong type: {}", dag->dag_id, error.what());
  }
  if (problem.where.file.empty()) problem.where = {dag->file, dag->line};
  return problem;
}

}  // namespace etesian
