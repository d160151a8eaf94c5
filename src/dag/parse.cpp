#include <bit>
#include <set>
#include <span>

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

constexpr size_t most_tasks = 250'000;

Task read_task(const Json& json, const Dag& dag) {
  auto task = json.get<Task>();
  // Read as an int, so that the weights of a whole DAG can be summed.
  task.priority_weight = member_or<int>(json, "priority_weight", 1);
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
  if (task.retry_multiplier <= 0) refuse(task, "has a retry_multiplier of 0 or less", "leave it out, for 2");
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
  if (!list.is_array()) throw Failure("the DAG's tasks are not a list");
  if (list.size() > most_tasks) {
    throw Failure(fmt::format("DAG '{}' has over {} tasks, which is the limit", dag.dag_id, most_tasks),
                  "split it, or map one task over the items");
  }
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

/// Adds to `sums` the weights of all that each of up to 64 `forks` leads to. Each has a bit that flows along `next`, so
/// one pass serves them all. Every edge leads to a lower index.
void sum_below(std::span<const int> forks, const std::vector<std::vector<int>>& next,
               const std::vector<long long>& weights, std::vector<long long>& sums) {
  std::vector<std::uint64_t> reached(forks.back() + 1);
  for (size_t bit = 0; bit < forks.size(); ++bit) reached[forks[bit]] = std::uint64_t{1} << bit;
  long long pending = 0;
  for (int at = forks.back(); at >= 0; --at) {
    if (reached[at] == 0) continue;
    for (const int relative : next[at]) reached[relative] |= reached[at];
    pending += weights[at];
    // Neighbours are mostly reached by the same forks.
    if (at > 0 && reached[at - 1] == reached[at]) continue;
    for (std::uint64_t bits = reached[at]; bits != 0; bits &= bits - 1) sums[forks[std::countr_zero(bits)]] += pending;
    pending = 0;
  }
}

/// `order` must put each task after those that `edges` lead to. Indexes here are places in it.
void sum_priorities(Dag& dag, const std::vector<int>& order, WeightRule rule, std::vector<int> Task::*edges) {
  if (std::ranges::find(dag.tasks, rule, &Task::weight_rule) == dag.tasks.end()) return;
  std::vector<int> places(order.size()), forks;
  std::vector<std::vector<int>> next(order.size());
  std::vector<long long> weights, sums(order.size());
  for (int at = 0; at < std::ssize(order); ++at) {
    const Task& task = dag.tasks[order[at]];
    places[order[at]] = at;
    weights.push_back(task.priority_weight);
    for (const int relative : task.*edges) next[at].push_back(places[relative]);
    if (next[at].size() > 1) forks.push_back(at);
  }
  for (size_t first = 0; first < forks.size(); first += 64) {
    sum_below(std::span(forks).subspan(first, std::min<size_t>(64, forks.size() - first)), next, weights, sums);
  }
  for (size_t at = 0; at < order.size(); ++at) {
    if (next[at].size() <= 1) sums[at] = weights[at] + (next[at].empty() ? 0 : sums[next[at].front()]);
    if (Task& task = dag.tasks[order[at]]; task.weight_rule == rule) task.priority = sums[at];
  }
}

void set_priorities(Dag& dag, std::vector<int> order) {
  for (Task& task : dag.tasks) task.priority = task.priority_weight;
  sum_priorities(dag, order, WeightRule::Upstream, &Task::upstream);
  std::ranges::reverse(order);
  sum_priorities(dag, order, WeightRule::Downstream, &Task::downstream);
}

/// A setup's scope is everything below it, or with teardowns only what lies between it and them.
void link_setups(Dag& dag) {
  for (int setup = 0; setup < std::ssize(dag.tasks); ++setup) {
    if (!dag.tasks[setup].is_setup) continue;
    const std::vector<int>& children = dag.tasks[setup].downstream;
    std::vector<int> teardowns;
    std::ranges::copy_if(children, std::back_inserter(teardowns), [&](int at) { return dag.tasks[at].is_teardown; });
    std::vector<int> before_teardown = dag.reach(teardowns, &Task::upstream);
    std::ranges::sort(before_teardown);
    for (const int at : dag.reach({setup}, &Task::downstream)) {
      if (dag.tasks[at].is_teardown || !(teardowns.empty() || std::ranges::binary_search(before_teardown, at)))
        continue;
      dag.tasks[at].setups.push_back(setup);
      if (std::ranges::count(dag.tasks[at].upstream, setup) > 0) continue;
      dag.tasks[at].indirect_setups.push_back(setup);
      dag.tasks[setup].guarded.push_back(at);
    }
  }
}

/// A teardown's parent can end, by another's failure or skip, while tasks further up still use what the setup made.
void link_teardowns(Dag& dag) {
  for (int teardown = 0; teardown < std::ssize(dag.tasks); ++teardown) {
    if (!dag.tasks[teardown].is_teardown) continue;
    const std::vector<int>& parents = dag.tasks[teardown].upstream;
    std::set<int> after_setups;
    for (const int parent : parents) {
      if (!dag.tasks[parent].is_setup) continue;
      for (const int at : dag.reach({parent}, &Task::downstream)) after_setups.insert(at);
    }
    for (const int at : dag.reach(parents, &Task::upstream)) {
      if (!after_setups.contains(at)) continue;
      dag.tasks[teardown].scope.push_back(at);
      dag.tasks[at].teardowns.push_back(teardown);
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
  // A task that has no end keeps the DAG going, however early the others retire.
  const bool all_end = std::ranges::all_of(dag.tasks, [](const Task& task) { return task.end_date.has_value(); });
  for (const Task& task : dag.tasks) {
    if (task.start_date)
      restriction.earliest = std::min(*task.start_date, restriction.earliest.value_or(Instant::max()));
    if (all_end) restriction.latest = std::max(task.end_date, restriction.latest);
  }
  // Only its operator starts a SubDAG, which keeps its schedule for templates such as `next_ds`.
  if (dag.parent_dag_id) restriction.latest = Instant{};
  return restriction;
}

void read_dag(const Json& document, Dag& dag) {
  if (member_or(document, "format", 0) != 1) throw Failure("the DAG document is not in format 1", "upgrade etesian");
  document.get_to(dag);
  if (!is_usable_id(dag.dag_id)) throw Failure(fmt::format("'{}' cannot be used as a DAG id", dag.dag_id), id_rule);
  if (dag.dialect != 2 && dag.dialect != 3) throw Failure("the dialect must be 2 or 3");
  dag.params = params_in(document);
  dag.zone = find_time_zone(dag.timezone).value();
  dag.timetable =
      make_timetable(member_or(document, "schedule", Json{{"kind", "none"}}), dag.zone, dag.partitioning).value();
  for (const Watcher& watcher : dag.watchers) {
    if (!watcher.asset.is_definition()) throw Failure("a watcher's asset needs a name and a URI");
  }
  if (const auto condition = member_or<Json>(document, "triggered_by"); !condition.is_null()) {
    dag.triggered_by = read_asset_condition(condition);
  }
  if (dag.partitioning.mappers && !dag.triggered_by) throw Failure("a DAG with partition mappers needs assets");
  if (dag.partitioning.timezone) std::ignore = find_time_zone(*dag.partitioning.timezone).value();
  if (document.contains("tasks") && !document["tasks"].is_null()) read_tasks(document["tasks"], dag);
  set_priorities(dag, sort_tasks(dag));
  link_setups(dag);
  link_teardowns(dag);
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
