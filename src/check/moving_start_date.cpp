#include "check/checks.hpp"
#include "check/wording.hpp"

namespace etesian::check {

bool start_date_moves(const Subject& subject) {
  return subject.facts.moving_start_date || std::ranges::any_of(subject.facts.tasks, &TaskFacts::moving_start_date);
}

void check_moving_start_date(const Subject& subject, Findings& findings) {
  const Dag& dag = *subject.dag;
  const auto report = [&](Culprit culprit, const std::string& owner) {
    const char* effect = subject.facts.schedule_kind == "none" ? "a run for an earlier date leaves its tasks out"
                                                               : "scheduled runs can be missed, or never come";
    findings.push_back(finding_at(
        culprit, Code::MovingStartDate, Severity::Warning,
        fmt::format("the start_date of {} comes from the clock, so it moves each time the file is read: {}", owner,
                    effect),
        "write a fixed date, such as datetime(2025, 1, 1), with catchup=False if the past is not to be run"));
  };
  if (subject.facts.moving_start_date) return report({dag}, fmt::format("DAG '{}'", dag.dag_id));
  const std::vector<TaskFacts>& tasks = subject.facts.tasks;
  const auto first = std::ranges::find_if(tasks, &TaskFacts::moving_start_date);
  if (first == tasks.end()) return;
  const Task& task = dag.tasks[first - tasks.begin()];
  report({dag, &task}, task_and_others(task, std::ranges::count_if(tasks, &TaskFacts::moving_start_date)));
}

}  // namespace etesian::check
