#include <functional>

#include "check/checks.hpp"
#include "check/skipping.hpp"
#include "check/wording.hpp"

namespace etesian::check {
namespace {

/// What happens below a branch when it gives one answer.
struct BranchOutcome {
  std::vector<int> chosen;
  /// By position.
  std::vector<bool> skipped;
};

/// Nothing if an answer names what is not there, since the branch then fails.
std::vector<std::vector<int>> answers_of(const Subject& subject, const Task& branch) {
  const Dag& dag = *subject.dag;
  std::vector<std::vector<int>> answers;
  if (!subject.of(branch).choices) {
    for (const int child : branch.downstream) answers.push_back({child});
    return answers;
  }
  for (const Names& choice : *subject.of(branch).choices) {
    std::vector<int>& answer = answers.emplace_back();
    for (const std::string& id : choice) {
      const Names members = dag.find(id) != nullptr ? Names{id} : dag.tasks_in_group(id);
      if (members.empty()) return {};
      for (const std::string& member : members) answer.push_back(dag.positions.at(member));
    }
  }
  return answers;
}

BranchOutcome outcome_of(const Dag& dag, const Task& branch, std::vector<int> chosen) {
  std::vector<bool> skipped(dag.tasks.size());
  for (const int child : branch.downstream) skipped[child] = true;
  for (const int at : chosen) skipped[at] = false;
  for (const int at : dag.reach(chosen, &Task::downstream)) skipped[at] = false;
  return {std::move(chosen), std::move(skipped)};
}

Names ids_where(const Dag& dag, const std::vector<int>& positions, const std::function<bool(int)>& wanted) {
  Names ids;
  for (const int at : positions) {
    if (wanted(at)) ids.push_back(dag.tasks[at].task_id);
  }
  return ids;
}

class Branching {
 public:
  Branching(const Subject& subject, const Task& branch)
      : subject_(subject), dag_(*subject.dag), branch_(branch), is_below_(dag_.tasks.size()) {
    for (std::vector<int>& answer : answers_of(subject, branch)) {
      outcomes_.push_back(outcome_of(dag_, branch, std::move(answer)));
    }
  }

  void report(Findings& findings) {
    for (const int at : tasks_below(dag_, subject_.position(branch_))) {
      is_below_[at] = true;
      const Task& task = dag_.tasks[at];
      std::vector<BranchOutcome*> spoilt;
      for (BranchOutcome& outcome : outcomes_) {
        if (outcome.skipped[at] || !rule_skips(task, outcome.skipped)) continue;
        outcome.skipped[at] = true;
        if (is_reached(outcome, at)) spoilt.push_back(&outcome);
      }
      if (spoilt.empty() || task.trigger_rule != TriggerRule::AllSuccess) continue;
      const bool never_runs = std::ranges::all_of(outcomes_, [&](const BranchOutcome& one) { return one.skipped[at]; });
      const auto chooses_it = std::ranges::find_if(spoilt, [&](const BranchOutcome* one) { return chooses(*one, at); });
      if (!never_runs && chooses_it == spoilt.end()) continue;
      findings.push_back(describe_join(task, never_runs ? *spoilt.front() : **chooses_it, never_runs));
      // What lies further down is judged as if this join were mended.
      for (BranchOutcome* outcome : spoilt) outcome->skipped[at] = false;
    }
  }

 private:
  static bool chooses(const BranchOutcome& outcome, int at) { return std::ranges::count(outcome.chosen, at) > 0; }

  /// Whether a path that the branch follows leads to the task.
  [[nodiscard]] bool is_reached(const BranchOutcome& outcome, int at) const {
    const auto is_live = [&](int parent) { return is_below_[parent] && !outcome.skipped[parent]; };
    return chooses(outcome, at) || std::ranges::any_of(dag_.tasks[at].upstream, is_live);
  }

  [[nodiscard]] Finding describe_join(const Task& join, const BranchOutcome& outcome, bool never_runs) const {
    const std::string lost = listed(ids_where(dag_, join.upstream, [&](int at) { return outcome.skipped[at]; }));
    const std::string chosen = listed(ids_where(dag_, outcome.chosen, [](int) { return true; }));
    std::string when = fmt::format("even when branch '{}' chooses it", branch_.task_id);
    if (never_runs) {
      when = subject_.of(branch_).choices ? fmt::format("whatever branch '{}' chooses", branch_.task_id)
                                          : fmt::format("whichever one path branch '{}' follows", branch_.task_id);
    }
    return finding_at({dag_, &join}, Code::JoinSkipped, Severity::Warning,
                      fmt::format("task '{}' is skipped {}: its trigger rule is all_success, and choosing {} skips {}",
                                  join.task_id, when, chosen, lost),
                      "give it trigger_rule='none_failed_min_one_success'");
  }

  const Subject& subject_;
  const Dag& dag_;
  const Task& branch_;
  std::vector<bool> is_below_;
  std::vector<BranchOutcome> outcomes_;
};

}  // namespace

void check_join_skipped(const Subject& subject, Findings& findings) {
  for (const Task& task : subject.dag->tasks) {
    const TaskFacts& facts = subject.of(task);
    if (facts.skips == Skips::Branch && !facts.chooses_several && task.downstream.size() > 1) {
      Branching(subject, task).report(findings);
    }
  }
}

}  // namespace etesian::check
