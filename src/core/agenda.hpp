#pragma once

#include <deque>
#include <set>
#include <variant>

#include "core/verdict.hpp"

// What the core must look at next, and the two things that put it there: the time, and changes to records.
namespace etesian {

/// The tasks, runs and DAGs that have been woken. Each is on it once, however often it is woken.
class Agenda {
 public:
  /// This wakes the task's run too.
  void wake(TaskRef task);
  void wake(RunSerial run) { runs_.insert(run); }
  void wake(const std::string& dag_id) { dags_.insert(dag_id); }

  [[nodiscard]] std::optional<RunSerial> take_run();
  [[nodiscard]] std::optional<std::string> take_dag();
  /// A run's tasks come in the order that they were woken.
  [[nodiscard]] std::optional<int> first_task(RunSerial run);
  void drop_first_task(RunSerial run);
  void drop_tasks(RunSerial run) { tasks_.erase(run); }

 private:
  struct Tasks {
    std::deque<int> in_order;
    std::vector<bool> is_listed;
  };

  std::unordered_map<RunSerial, Tasks> tasks_;
  std::set<RunSerial> runs_;
  std::set<std::string> dags_;
};

[[nodiscard]] inline std::optional<Instant> earlier_of(std::optional<Instant> one, std::optional<Instant> other) {
  return !one || (other && *other < *one) ? other : one;
}

/// At most one time to wake for each task, run and DAG.
class Timers {
 public:
  using Owner = std::variant<TaskRef, RunSerial, std::string>;

  explicit Timers(Agenda& agenda) : agenda_(agenda) {}

  /// Replaces the owner's timer, or with no time cancels it.
  void set(const Owner& owner, std::optional<Instant> at);
  [[nodiscard]] bool is_set(const Owner& owner) const { return by_owner_.contains(owner); }
  [[nodiscard]] std::optional<Instant> earliest() const;
  void fire(Instant now);

 private:
  Agenda& agenda_;
  std::map<Owner, Instant> by_owner_;
  std::set<std::pair<Instant, Owner>> by_time_;
};

/// A change that a task can wait for: to any run of a DAG, to one of its tasks in any run, or an approval's answer.
struct Topic {
  enum class Kind { Runs, Task, Answer };

  Kind kind = Kind::Runs;
  std::string dag_id, task_id, run_id;
  int map_index = -1;

  static Topic runs(const std::string& dag) { return {Kind::Runs, dag}; }
  static Topic task(const std::string& dag, const std::string& id) { return {Kind::Task, dag, id}; }
  static Topic answer(const Approval& to) { return {Kind::Answer, to.dag_id, to.task_id, to.run_id, to.map_index}; }
  auto operator<=>(const Topic&) const = default;
};

/// Which tasks to wake on each topic. A subscription is spent once it has woken its task.
class Subscriptions {
 public:
  explicit Subscriptions(Agenda& agenda) : agenda_(agenda) {}

  void subscribe(TaskRef task, const Topic& topic);
  void unsubscribe(RunSerial run);
  void notify(const Topic& topic);
  /// The same as notifying Topic::task, but it allocates nothing: every change to a task comes through here.
  void notify(const TaskInstance& task);

 private:
  Agenda& agenda_;
  std::map<Topic, std::set<TaskRef>> by_topic_;
  std::unordered_map<RunSerial, std::set<Topic>> by_run_;
  Topic reused_{Topic::Kind::Task};
};

}  // namespace etesian
