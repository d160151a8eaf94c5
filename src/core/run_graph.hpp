#pragma once

#include "core/agenda.hpp"
#include "core/rules.hpp"

namespace etesian {

/// What a task's last verdict left it waiting for, where its record doesn't say.
enum class Parked { No, InReadyQueue, OnPastRun };
/// `Moving` will change with no help from other tasks. `Stalled` waits for an earlier run.
enum class Activity { Idle, Moving, Stalled };

/// A task instance in memory.
struct TaskNode {
  TaskInstance record;
  /// Null for a task that the DAG no longer has.
  const Task* task = nullptr;
  /// The task's place in the DAG, which is also the index of its first node. Only a mapped task has others.
  int position = -1;
  /// False for a task that its dates leave out of the run, and for a first node that mapped instances have replaced.
  bool present = false;
  /// The final state that other tasks see, else None. It lags behind the record's while either `awaits_` member is set.
  TaskState visible_state = TaskState::None;
  std::optional<Instant> awaits_callbacks_until;
  /// A rule has just ended it. As in Airflow, the tasks that are judged in the same round don't see that yet.
  bool awaits_end_of_round = false;

  Parked parked = Parked::No;
  Activity activity = Activity::Idle;
  /// What it has taken of pools and other limits.
  Demands taken;
  bool is_unsaved = false, is_told_to_stop = false;
};

/// What all the instances of one task share.
struct TaskSummary {
  /// The visible states of its own instances, and of the tasks above it. In a mapped group, a parent of the same group
  /// is judged by its instance with our index, so it is left out of these counts.
  StateCounts own, upstream, setups, indirect_setups;
  /// The nodes of its mapped instances, by map index. The former ones are from before an edit made the task unmapped.
  std::vector<int> instances, former_instances;
  /// Whether the number of its instances has been checked since the run was loaded.
  bool is_sized = false;
};

/// The task instances of a run, with counts of their states, so that judging a task needs no look at each parent.
/// There is a node for each of the DAG's tasks, in order; then come mapped instances, and tasks that the DAG has lost.
class RunGraph {
 public:
  RunGraph(RunSerial serial, const Dag& dag, std::vector<TaskInstance> stored, Agenda& agenda,
           Subscriptions& subscriptions);

  [[nodiscard]] const Dag& dag() const { return dag_; }
  [[nodiscard]] int size() const { return static_cast<int>(nodes_.size()); }
  [[nodiscard]] const std::deque<TaskNode>& nodes() const { return nodes_; }
  [[nodiscard]] TaskNode& operator[](int index) { return nodes_[index]; }
  [[nodiscard]] const TaskNode& operator[](int index) const { return nodes_[index]; }
  [[nodiscard]] const TaskSummary& summary(int position) const { return summaries_[position]; }
  [[nodiscard]] bool has_unfinished() const { return unfinished_ > 0; }
  [[nodiscard]] bool is_in_run(int position) const {
    return nodes_[position].present || !summaries_[position].instances.empty();
  }

  /// The node for a stored record of one of the DAG's tasks; its first node, if it has no instance with that index.
  [[nodiscard]] std::optional<int> find(const TaskInstance& task) const;
  /// The node of the task at `position` that `node` deals with: in their mapped group, the instance with the same
  /// index; else the first.
  [[nodiscard]] int counterpart(const TaskNode& node, int position) const;
  /// That same instance, or else all the task's nodes.
  [[nodiscard]] std::vector<int> counterparts(const TaskNode& node, int position) const;

  /// For a task that is new to the run.
  void add_task(int position, TaskInstance record);
  /// Returns its index. It is in no count until it is revealed.
  int add_instance(int position, TaskInstance record);
  void set_sized(int position, bool is_sized) { summaries_[position].is_sized = is_sized; }
  /// Lets other tasks see a node's state, and wakes those whose verdicts that could change.
  void reveal(int index);

 private:
  RunSerial serial_;
  const Dag& dag_;
  Agenda& agenda_;
  Subscriptions& subscriptions_;
  std::deque<TaskNode> nodes_;
  std::vector<TaskSummary> summaries_;
  int unfinished_ = 0;
};

}  // namespace etesian
