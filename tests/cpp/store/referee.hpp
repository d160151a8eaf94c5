#pragma once

#include "world.hpp"

namespace etesian {

/// Checks the scheduler's promises from outside the core, and throws a Failure at the first that is broken.
class Referee {
 public:
  explicit Referee(World& world) : world_(world) {}

  /// After each commit, before its attempts start.
  void committed(const std::vector<World::Event>& events, const World::Turn& turn);
  /// As a process starts.
  void starting(const Launch& launch);
  /// Works out what a clear or a mark of `item` and what is below it would do now. Nothing is changed.
  void check_command_for_one_item(const TaskInstance& item, const Command& command);
  /// A scheduler that started afresh must find nothing that the running one has overlooked.
  void check_nothing_overlooked();
  /// With the core at rest, something must be holding each unfinished task and each queued run.
  void check_every_wait_has_a_reason();
  /// Once faults have stopped and all work has had its time.
  void check_all_finished();

 private:
  /// With the task's label.
  using TaskKey = std::pair<RunKey, std::string>;

  void forget_dag(const std::string& dag_id);
  void check_trigger(const Launch& launch);
  void check_limits(const Launch& launch);
  void check_may_start(const Launch& launch);
  void check_upstream(const Launch& launch);
  void check_past(const Launch& launch);
  void check_assets();
  void check_new_consumer();
  void check_retry_decisions(const std::vector<World::Event>& events);
  void follow_keyed_updates(const std::vector<World::Event>& events);
  void check_partitions();
  void follow_reschedules(const std::vector<World::Event>& events, const World::Turn& turn);
  void check_active_runs(const Run& started);

  World& world_;
  std::set<std::string> attempt_ids_;
  std::set<std::tuple<TaskKey, int, int, std::optional<std::string>>> tries_;
  std::set<TaskKey> succeeded_;
  /// The sensors that have been rescheduled since they were last cleared.
  std::set<TaskKey> rescheduled_;
  /// The last asset event from before d1 was scheduled on assets.
  long long last_old_event_ = 0;
  /// Events outlive a deleted DAG, whose run ids are used again. Their times can't tell them apart: clocks go back.
  long long last_orphaned_event_ = 0;
  /// The events that p1 has been given, and how often the event log has said that it dropped some.
  std::set<long long> keyed_updates_;
  int drops_ = 0;
  /// Attempts of tasks, from their commit until that of their end.
  std::map<std::string, Launch> open_, triggers_;
};

}  // namespace etesian
