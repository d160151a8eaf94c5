#pragma once

#include "check/relations.hpp"
#include "executor/native.hpp"
#include "explain/plan.hpp"

namespace etesian {

/// Stands in for a plan's tasks: says how long each would take and how it would end.
class SimulatedExecutor {
 public:
  struct Attempt {
    Duration takes{};
    std::variant<Outcome, Trigger> result = Outcome{Ending::Success};
  };

  /// Throws a Failure if the request names a task that no DAG in it has, or a choice that a branch cannot make.
  SimulatedExecutor(Workspace& workspace, const PlanRequest& request, const std::vector<DagPtr>& dags);

  /// The DAG, with any Empty task that is to fail or skip made an ordinary one.
  [[nodiscard]] DagPtr adapted(const DagPtr& dag) const;
  [[nodiscard]] Attempt simulate(const Launch& launch, Instant now);
  /// What had to be assumed about the tasks of the DAGs that are shown.
  [[nodiscard]] Names notes() const;

 private:
  struct TaskModel {
    std::optional<Duration> takes;
    std::optional<int> length;
    std::optional<Ending> ending;
    /// Set once a choice has been made.
    std::optional<Names> skips;
    check::Skips can_skip = check::Skips::Nothing;
    bool waits_outside = false, is_mapped_over = false, has_run = false;
  };

  std::vector<TaskModel>& models_of(const Dag& dag);
  std::vector<std::pair<DagPtr, int>> named(const std::string& name) const;
  std::optional<Attempt> simulate_native(const Launch& launch, const Task& task, Instant now);

  Workspace& workspace_;
  const PlanRequest& request_;
  std::vector<DagPtr> dags_;
  /// By DAG, in the order of its tasks.
  std::unordered_map<std::string, std::vector<TaskModel>> models_;
  std::map<std::string, Names> assumed_;
};

}  // namespace etesian
