#include "check/checks.hpp"

namespace etesian::check {

/// These load, and fail when the code is reached. What a load refuses is reported by check_loading.
void check_unsupported_feature(const Subject& subject, Findings& findings) {
  const Dag& dag = *subject.dag;
  for (const Unsupported& use : subject.facts.unsupported) {
    findings.push_back(finding_at({dag}, Code::UnsupportedFeature, Severity::Warning,
                                  fmt::format("DAG '{}': {}", dag.dag_id, use.cause), use.fix));
  }
  for (const Task& task : dag.tasks) {
    for (const Unsupported& use : subject.of(task).unsupported) {
      findings.push_back(finding_at({dag, &task}, Code::UnsupportedFeature,
                                    use.is_certain ? Severity::Error : Severity::Warning,
                                    fmt::format("task '{}': {}", task.task_id, use.cause), use.fix));
    }
  }
}

}  // namespace etesian::check
