#include "check/checks.hpp"
#include "check/wording.hpp"

// unknown-xcom-task and xcom-not-upstream.
namespace etesian::check {
namespace {

Finding describe_unknown_source(const Dag& dag, const Task& task, const Pull& pull) {
  Names others = dag.task_ids();
  std::erase(others, task.task_id);
  const std::string nearest = suggest_id(pull.task_id, others);
  Names above;
  for (const int at : task.upstream) above.push_back(dag.tasks[at].task_id);
  const std::string otherwise = above.empty() ? "name a task of this DAG, or say with dag_id which DAG it is in"
                                              : fmt::format("name a task above it, such as {}", listed(above, "or"));
  return finding_at({dag, &task}, Code::UnknownXComTask, error_if(!pull.unsure),
                    fmt::format("task '{}' pulls an XCom from '{}', but DAG '{}' has no such task, so it gets nothing",
                                task.task_id, pull.task_id, dag.dag_id),
                    nearest.empty() ? otherwise : nearest);
}

Finding describe_late_source(const Subject& subject, const Task& task, const Task& source, const Pull& pull) {
  const Dag& dag = *subject.dag;
  const bool is_below =
      std::ranges::count(dag.reach({subject.position(task)}, &Task::downstream), subject.position(source)) > 0;
  return finding_at({dag, &task}, Code::XComNotUpstream, error_if(is_below && !pull.unsure),
                    fmt::format("task '{}' pulls an XCom from '{}', which {}", task.task_id, source.task_id,
                                is_below ? "runs only after it, so it gets nothing"
                                         : "is not upstream of it, so may not have run yet"),
                    fmt::format("{}: {} >> {}", is_below ? "turn the dependency round" : "add the dependency",
                                source.task_id, task.task_id));
}

}  // namespace

void check_xcom_sources(const Subject& subject, Findings& findings) {
  const Dag& dag = *subject.dag;
  for (const Task& task : dag.tasks) {
    std::optional<std::vector<int>> above;
    for (const Pull& pull : subject.of(task).pulls) {
      const Task* source = dag.find(pull.task_id);
      if (source == nullptr) findings.push_back(describe_unknown_source(dag, task, pull));
      if (source == nullptr || source == &task || pull.any_run) continue;
      if (std::ranges::count(task.upstream, subject.position(*source)) > 0) continue;
      if (!above) above = dag.reach({subject.position(task)}, &Task::upstream);
      if (std::ranges::count(*above, subject.position(*source)) == 0) {
        findings.push_back(describe_late_source(subject, task, *source, pull));
      }
    }
  }
}

}  // namespace etesian::check
