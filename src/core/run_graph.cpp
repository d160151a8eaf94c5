#include "core/run_graph.hpp"

namespace etesian {

RunGraph::RunGraph(RunSerial serial, const Dag& dag, std::vector<TaskInstance> stored, Agenda& agenda,
                   Subscriptions& subscriptions)
    : serial_(serial), dag_(dag), agenda_(agenda), subscriptions_(subscriptions), summaries_(dag.tasks.size()) {
  for (const Task& task : dag.tasks) {
    TaskSummary& counts = summaries_[size()];
    nodes_.push_back({.task = &task, .position = size()});
    counts.own.unfinished = 1;
    for (const int setup : task.indirect_setups) {
      counts.indirect_setups.unfinished += same_mapped_group(task, dag.tasks[setup]) ? 0 : 1;
    }
    for (const int parent : task.upstream) {
      if (same_mapped_group(task, dag.tasks[parent])) continue;
      ++counts.upstream.unfinished;
      counts.setups.unfinished += dag.tasks[parent].is_setup ? 1 : 0;
    }
  }
  for (TaskInstance& instance : stored) {
    const auto at = dag.positions.find(instance.task_id);
    const bool is_known = at != dag.positions.end();
    if (is_known && instance.map_index < 0) {
      add_task(at->second, std::move(instance));
    } else if (is_known && dag.tasks[at->second].length) {
      add_instance(at->second, std::move(instance));
    } else {
      if (is_known) summaries_[at->second].former_instances.push_back(size());
      nodes_.push_back({.record = std::move(instance), .present = true});
      ++unfinished_;
    }
  }
  // A first node that mapped instances have replaced leaves the counts.
  for (int at = 0; at < std::ssize(dag.tasks); ++at) {
    if (nodes_[at].present || summaries_[at].instances.empty()) continue;
    add_task(at, {.dag_id = dag.dag_id, .task_id = dag.tasks[at].task_id, .state = TaskState::Removed});
    nodes_[at].present = false;
    reveal(at);
  }
}

std::optional<int> RunGraph::find(const TaskInstance& task) const {
  const auto at = dag_.positions.find(task.task_id);
  if (at == dag_.positions.end()) return std::nullopt;
  const std::vector<int>& instances = summaries_[at->second].instances;
  return task.map_index >= 0 && task.map_index < std::ssize(instances) ? instances[task.map_index] : at->second;
}

int RunGraph::counterpart(const TaskNode& node, int position) const {
  const std::vector<int>& instances = summaries_[position].instances;
  const int map_index = node.record.map_index;
  const bool has_match =
      map_index >= 0 && map_index < std::ssize(instances) && same_mapped_group(*node.task, dag_.tasks[position]);
  return has_match && !nodes_[position].present ? instances[map_index] : position;
}

std::vector<int> RunGraph::counterparts(const TaskNode& node, int position) const {
  if (const int match = counterpart(node, position); match != position) return {match};
  std::vector<int> all = summaries_[position].instances;
  all.push_back(position);
  return all;
}

void RunGraph::add_task(int position, TaskInstance record) {
  nodes_[position].record = std::move(record);
  nodes_[position].present = true;
  ++unfinished_;
}

int RunGraph::add_instance(int position, TaskInstance record) {
  summaries_[position].instances.push_back(size());
  nodes_.push_back({.record = std::move(record),
                    .task = &dag_.tasks[position],
                    .position = position,
                    .present = true,
                    .visible_state = TaskState::Removed});
  return size() - 1;
}

void RunGraph::reveal(int index) {
  TaskNode& node = nodes_[index];
  const TaskState state = is_finished(node.record.state) ? node.record.state : TaskState::None;
  const TaskState before = std::exchange(node.visible_state, state);
  if (state == before) return;
  unfinished_ += static_cast<int>(is_finished(before)) - static_cast<int>(is_finished(state));
  agenda_.wake(serial_);
  if (node.task == nullptr) return;
  // Returns whether a verdict could have changed, so that many instances don't each wake many others.
  const auto recount = [&](StateCounts& counts) {
    const auto shape = counts.shape();
    counts.add(before, -1);
    counts.add(state);
    return counts.shape() != shape;
  };
  const auto wake_all = [&](const std::vector<int>& indexes) {
    for (const int other : indexes) agenda_.wake(TaskRef{serial_, other});
  };
  // `counts_differ` is called only for a task that counts this one, which one of the same mapped group does not.
  const auto wake_below = [&](int position, auto counts_differ) {
    TaskSummary& below = summaries_[position];
    agenda_.wake(TaskRef{serial_, position});
    if (!same_mapped_group(*node.task, dag_.tasks[position])) {
      if (counts_differ(below)) wake_all(below.instances);
    } else if (node.record.map_index < std::ssize(below.instances)) {
      wake_all(counterparts(node, position));
    }
  };
  // A task that is mapped over this one may be waiting to learn its length.
  const bool own_counts_differ = recount(summaries_[node.position].own);
  if (own_counts_differ) subscriptions_.notify(node.record);
  for (const int teardown : node.task->teardowns) {
    if (own_counts_differ || same_mapped_group(*node.task, dag_.tasks[teardown]))
      wake_all(counterparts(node, teardown));
  }
  for (const int child : node.task->downstream) {
    wake_below(child, [&](TaskSummary& below) {
      const bool setups_differ = node.task->is_setup && recount(below.setups);
      return recount(below.upstream) || setups_differ;
    });
  }
  for (const int guarded : node.task->guarded) {
    wake_below(guarded, [&](TaskSummary& below) { return recount(below.indirect_setups); });
  }
}

}  // namespace etesian
