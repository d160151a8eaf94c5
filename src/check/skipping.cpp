#include "check/skipping.hpp"

#include "core/rules.hpp"

namespace etesian::check {

std::vector<int> tasks_below(const Dag& dag, int position) {
  std::vector<int> below = dag.reach({position}, &Task::downstream);
  std::ranges::sort(below, {}, [&](int at) { return std::pair(dag.tasks[at].depth, at); });
  return below;
}

bool rule_skips(const Task& task, const std::vector<bool>& skipped, bool others_fail) {
  const TaskState otherwise = others_fail ? TaskState::Failed : TaskState::Success;
  StateCounts parents;
  for (const int parent : task.upstream) parents.add(skipped[parent] ? TaskState::Skipped : otherwise);
  return parents.skipped > 0 && judge_trigger_rule(task.trigger_rule, parents).next != Next::Run;
}

bool can_be_bypassed(const Subject& subject, const Task& task) {
  const auto can_skip_it = [&](int at) {
    const TaskFacts& above = subject.facts.tasks[at];
    return above.skips != Skips::Nothing || above.may_skip ||
           subject.dag->tasks[at].native_kind == NativeKind::LatestOnly;
  };
  return subject.of(task).may_skip ||
         std::ranges::any_of(subject.dag->reach({subject.position(task)}, &Task::upstream), can_skip_it);
}

}  // namespace etesian::check
