#include "check/checks.hpp"

namespace etesian::check {

void check_default_args(const Subject& subject, Findings& findings) {
  const Dag& dag = *subject.dag;
  for (const UnusedDefault& unused : subject.facts.unused_default_args) {
    const std::string owner =
        unused.group ? fmt::format("task group '{}'", *unused.group) : fmt::format("DAG '{}'", dag.dag_id);
    std::string fix = unused.near ? fmt::format("did you mean '{}'?", *unused.near) : "remove it";
    if (unused.dag_setting) fix = fmt::format("pass it to the DAG itself: DAG(..., {}=...)", unused.key);
    findings.push_back(finding_at({dag}, Code::UnusedDefaultArg, Severity::Warning,
                                  fmt::format("'{}' in the default_args of {} has no effect: {}", unused.key, owner,
                                              unused.dag_setting ? "it is a setting of the DAG, not of its tasks"
                                                                 : "none of its tasks takes such an argument"),
                                  fix));
  }
}

}  // namespace etesian::check
