#include "core/relatives.hpp"

#include <algorithm>

namespace etesian {
namespace {

/// The index of a task that is not mapped, or has yet to be given its instances.
constexpr int no_index = -1;

/// The instances of `to` that go with these of `from`.
MapIndexes matching_indexes(const Task& from, const MapIndexes& indexes, const Task& to) {
  return same_mapped_group(from, to) && !indexes.contains(no_index) ? indexes : MapIndexes{};
}

/// A path that leaves a mapped group and comes back leads to every index, so a task may be visited again with more.
InstanceSet follow_edges(const Dag& dag, InstanceSet found, std::vector<int> Task::*edges) {
  std::vector<const Task*> due;
  for (const auto& [task_id, indexes] : found.by_task()) {
    if (const Task* task = dag.find(task_id)) due.push_back(task);
  }
  while (!due.empty()) {
    const Task& task = *due.back();
    due.pop_back();
    const MapIndexes& indexes = found.by_task().at(task.task_id);
    for (const int position : task.*edges) {
      const Task& next = dag.tasks[position];
      if (found.add(next.task_id, matching_indexes(task, indexes, next))) due.push_back(&next);
    }
  }
  return found;
}

void add_setup_with_teardowns(const Dag& dag, const Task& setup, const MapIndexes& indexes, InstanceSet& chosen) {
  chosen.add(setup.task_id, indexes);
  for (const int position : setup.downstream) {
    const Task& child = dag.tasks[position];
    if (child.is_teardown) chosen.add(child.task_id, matching_indexes(setup, indexes, child));
  }
}

}  // namespace

InstanceSet::InstanceSet(const Names& task_ids, const MapIndexes& indexes) {
  for (const std::string& task_id : task_ids) add(task_id, indexes);
}

bool InstanceSet::add(const std::string& task_id, const MapIndexes& indexes) {
  const auto [entry, is_new] = by_task_.try_emplace(task_id, indexes);
  MapIndexes& known = entry->second;
  if (is_new || known.empty()) return is_new;
  const size_t before = known.size();
  if (indexes.empty()) known.clear();
  known.insert(indexes.begin(), indexes.end());
  return known.size() != before;
}

void InstanceSet::add_all(const InstanceSet& others) {
  for (const auto& [task_id, indexes] : others.by_task_) add(task_id, indexes);
}

bool InstanceSet::contains(const TaskInstance& instance) const {
  const auto entry = by_task_.find(instance.task_id);
  return entry != by_task_.end() && (entry->second.empty() || entry->second.contains(instance.map_index));
}

std::vector<Selection> InstanceSet::in_run(const RunKey& run, const std::vector<TaskState>& states) const {
  std::map<MapIndexes, Names> by_indexes;
  for (const auto& [task_id, indexes] : by_task_) by_indexes[indexes].push_back(task_id);
  std::vector<Selection> selections;
  for (auto& [indexes, task_ids] : by_indexes) {
    selections.push_back({run, std::move(task_ids), states, std::vector<int>(indexes.begin(), indexes.end())});
  }
  return selections;
}

InstanceSet instances_to_clear(const Dag& dag, const InstanceSet& named, Reach reach) {
  InstanceSet related = reach.upstream ? follow_edges(dag, named, &Task::upstream) : named;
  if (reach.downstream) related.add_all(follow_edges(dag, named, &Task::downstream));
  InstanceSet chosen = related;
  for (const auto& [task_id, indexes] : related.by_task()) {
    const Task* task = dag.find(task_id);
    if (task == nullptr) continue;
    if (task->is_setup) {
      add_setup_with_teardowns(dag, *task, indexes, chosen);
      continue;
    }
    for (const int position : task->setups) {
      const Task& setup = dag.tasks[position];
      add_setup_with_teardowns(dag, setup, matching_indexes(*task, indexes, setup), chosen);
    }
  }
  // A task that ended before it had instances has one record, which stands for every item.
  for (const Task& task : dag.tasks) {
    if (task.mapped_group && chosen.by_task().contains(task.task_id)) chosen.add(task.task_id, {no_index});
  }
  return chosen;
}

InstanceSet instances_to_mark(const Dag& dag, const InstanceSet& named, Reach reach) {
  InstanceSet chosen = reach.upstream ? follow_edges(dag, named, &Task::upstream) : named;
  if (!reach.downstream) return chosen;
  const InstanceSet below = follow_edges(dag, named, &Task::downstream);
  for (const auto& [task_id, indexes] : below.by_task()) {
    const Task* task = dag.find(task_id);
    if (task != nullptr && !task->is_teardown) chosen.add(task_id, indexes);
  }
  return chosen;
}

InstanceSet instances_freed_by(const Dag& dag, const InstanceSet& marked) {
  const InstanceSet below = follow_edges(dag, marked, &Task::downstream);
  InstanceSet freed = below;
  for (const auto& [task_id, indexes] : below.by_task()) {
    const Task* task = dag.find(task_id);
    if (task == nullptr) continue;
    for (const auto* above : {&task->upstream, &task->indirect_setups}) {
      for (const int position : *above) {
        const Task& other = dag.tasks[position];
        if (other.is_setup) freed.add(other.task_id, matching_indexes(*task, indexes, other));
      }
    }
  }
  return freed;
}

}  // namespace etesian
