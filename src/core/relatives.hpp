#pragma once

#include <map>
#include <set>

#include "core/commands.hpp"

// The task instances that go with those that someone clears or marks.
namespace etesian {

/// The map indexes of some of a task's instances. The empty set stands for all of them.
using MapIndexes = std::set<int>;

/// Task instances of one DAG, in whichever run.
class InstanceSet {
 public:
  InstanceSet() = default;
  explicit InstanceSet(const Names& task_ids, const MapIndexes& indexes = {});

  /// Returns whether the set has grown.
  bool add(const std::string& task_id, const MapIndexes& indexes = {});
  void add_all(const InstanceSet& others);

  [[nodiscard]] bool contains(const TaskInstance& instance) const;
  [[nodiscard]] const std::map<std::string, MapIndexes>& by_task() const { return by_task_; }
  /// The same instances as a command names them: one selection for each choice of indexes.
  [[nodiscard]] std::vector<Selection> in_run(const RunKey& run, const std::vector<TaskState>& states = {}) const;

 private:
  std::map<std::string, MapIndexes> by_task_;
};

struct Reach {
  bool upstream = false;
  bool downstream = false;
  /// For clearing: into the SubDAG of a SubDagOperator, and out of a SubDAG to its operator.
  bool subdags = true;
  bool parent_dags = true;
};

// These follow edges from instance to instance. Inside a mapped group, a[2] leads only to b[2]; otherwise it leads to
// every instance of b. A task that the DAG no longer has leads to none.

/// `named` and their relatives, with the setups that those need in order to run again, and the setups' teardowns.
[[nodiscard]] InstanceSet instances_to_clear(const Dag& dag, const InstanceSet& named, Reach reach);

/// `named` and their relatives, except the teardowns below, which must still run.
[[nodiscard]] InstanceSet instances_to_mark(const Dag& dag, const InstanceSet& named, Reach reach);

/// Those whose failures a mark clears: `marked`, what is below them, and the setups that any of these need.
[[nodiscard]] InstanceSet instances_freed_by(const Dag& dag, const InstanceSet& marked);

}  // namespace etesian
