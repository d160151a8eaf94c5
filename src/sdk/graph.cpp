// Edges, and questions about them.
#include <algorithm>

#include "sdk/model.hpp"

namespace etesian::inline v1 {
namespace detail {

const PlacedTask* Graph::find(const std::string& task_id) const {
  const auto found = positions.find(task_id);
  return found == positions.end() ? nullptr : &tasks[found->second];
}

const PlacedTask& Graph::require(const Id& task_id) const {
  if (const PlacedTask* task = find(task_id.name)) return *task;
  throw BuildError(task_id.where, "DAG " + in_quotes(id.name) + " has no task " + in_quotes(task_id.name),
                   hint_for(task_id.name));
}

std::string Graph::hint_for(const std::string& task_id) const {
  Names some;
  for (const PlacedTask& task : tasks) {
    // Leaving out the group is the usual mistake.
    if (task.id.ends_with("." + task_id)) return "did you mean " + in_quotes(task.id) + "?";
    if (some.size() < 20) some.push_back(task.id);
  }
  return "its tasks are " + joined(some) + (some.size() < tasks.size() ? " and more" : "");
}

PlacedGroup* Graph::find_group(const std::string& group_id) {
  const auto found = std::ranges::find(groups, group_id, &PlacedGroup::full_id);
  return found == groups.end() ? nullptr : &*found;
}

std::vector<int> Graph::ends_of(const std::string& group_id, std::set<int> PlacedTask::*edges) const {
  const std::string prefix = group_id + ".";
  const auto is_inside = [&](int at) {
    return tasks[at].group_id == group_id || tasks[at].group_id.starts_with(prefix);
  };
  std::vector<int> ends;
  for (int at = 0; at < std::ssize(tasks); ++at) {
    if (is_inside(at) && std::ranges::none_of(tasks[at].*edges, is_inside)) ends.push_back(at);
  }
  return ends;
}

std::set<int> Graph::reach(int start, std::set<int> PlacedTask::*edges) const {
  std::set<int> reached;
  for (std::vector<int> due{start}; !due.empty();) {
    const PlacedTask& task = tasks[due.back()];
    due.pop_back();
    for (const int next : task.*edges) {
      if (reached.insert(next).second) due.push_back(next);
    }
  }
  return reached;
}

Names Graph::sorted_ids(const std::set<int>& chosen) const {
  Names ids;
  for (const int at : chosen) ids.push_back(tasks[at].id);
  std::ranges::sort(ids);
  return ids;
}

void Graph::link(int before, int after) {
  const bool may_loop = !tasks[before].upstream.empty();
  if (before == after || (may_loop && reach(after, &PlacedTask::downstream).contains(before))) {
    throw BuildError(tasks[after].spec->id.where,
                     tasks[before].id + " >> " + tasks[after].id + " would make a cycle in DAG " + in_quotes(id.name),
                     "remove one of the dependencies between them");
  }
  tasks[before].downstream.insert(after);
  tasks[after].upstream.insert(before);
}

namespace {

std::shared_ptr<Graph> graph_of(const Anchor& anchor) {
  if (std::shared_ptr<Graph> graph = anchor.graph.lock()) return graph;
  throw BuildError({}, in_quotes(anchor.id) + " belongs to a DAG that no longer exists");
}

/// The tasks that an edge joins, if `edges` is the direction in which it leaves them.
std::vector<int> ends_for_edge(Graph& graph, const Anchor& anchor, std::set<int> PlacedTask::*edges) {
  if (!anchor.is_group) return {graph.positions.at(anchor.id)};
  PlacedGroup& group = *graph.find_group(anchor.id);
  group.is_linked = true;
  std::vector<int> ends = graph.ends_of(anchor.id, edges);
  if (!ends.empty()) return ends;
  throw BuildError(group.id.where, "group " + in_quotes(anchor.id) + " is used with >> while it has no tasks",
                   "add its tasks first");
}

}  // namespace
}  // namespace detail

Node::Node() = default;
Node::Node(const Node&) = default;
Node& Node::operator=(const Node&) = default;
Node::~Node() = default;

Node::Node(const std::vector<Node>& nodes) {
  for (const Node& node : nodes) anchors_.insert(anchors_.end(), node.anchors_.begin(), node.anchors_.end());
}

Node operator>>(const Node& before, const Node& after) {
  using namespace detail;
  // In `a >> nothing >> b`, b would not wait for a.
  if (Access::anchors(before).empty() != Access::anchors(after).empty()) {
    const Anchor& other = Access::anchors(Access::anchors(before).empty() ? after : before).front();
    throw BuildError(graph_of(other)->id.where, ">> joins " + in_quotes(other.id) + " to a param or an empty list",
                     "put an empty_task in the list when it has nothing else");
  }
  for (const Anchor& first : Access::anchors(before)) {
    const std::shared_ptr<Graph> graph = graph_of(first);
    for (const Anchor& second : Access::anchors(after)) {
      if (graph_of(second) != graph) {
        throw BuildError(graph->id.where, first.id + " >> " + second.id + " joins two DAGs",
                         "use external_sensor or trigger_dag");
      }
      const std::vector<int> heads = ends_for_edge(*graph, second, &PlacedTask::upstream);
      for (const int tail : ends_for_edge(*graph, first, &PlacedTask::downstream)) {
        for (const int head : heads) graph->link(tail, head);
      }
    }
  }
  return after;
}

}  // namespace etesian::inline v1
