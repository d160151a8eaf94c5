#include "check/checks.hpp"
#include "check/skipping.hpp"

namespace etesian::check {
namespace {

/// Whether the task's own rule would let it run, with its other parents all succeeding or all failing.
bool rule_would_run(const Task& task, const std::vector<bool>& skipped) {
  return !rule_skips(task, skipped) || !rule_skips(task, skipped, true);
}

void report_overridden(const Subject& subject, const Task& circuit, Findings& findings) {
  const Dag& dag = *subject.dag;
  const int origin = subject.position(circuit);
  const bool reaches_all = subject.of(circuit).skips == Skips::ShortCircuit;
  std::vector<bool> skipped(dag.tasks.size());
  for (const int at : tasks_below(dag, origin)) {
    const Task& task = dag.tasks[at];
    const bool is_child = std::ranges::count(task.upstream, origin) > 0;
    if (task.is_teardown || !(reaches_all || is_child)) continue;
    const bool is_touched = std::ranges::any_of(task.upstream, [&](int parent) { return skipped[parent]; });
    // A reported task counts as not skipped, so those below it, which the same fix would free, are not reported too.
    if (!is_child && !is_touched) continue;
    // A child's rule may be meant for its other parents, unless it asks to run whatever happens.
    const bool expects_skips =
        is_touched || task.trigger_rule == TriggerRule::Always || task.trigger_rule == TriggerRule::AllDone;
    skipped[at] = !expects_skips || !rule_would_run(task, skipped);
    if (skipped[at]) continue;
    findings.push_back(finding_at(
        {dag, &task}, Code::ShortCircuitOverridesRule, Severity::Warning,
        fmt::format("task '{}' has the trigger rule {}, but is skipped all the same when short circuit '{}' is false",
                    task.task_id, name_of(task.trigger_rule), circuit.task_id),
        is_child
            ? fmt::format("a short circuit always skips its direct children, so remove the dependency on '{}'{}",
                          circuit.task_id, reaches_all ? " and give that ignore_downstream_trigger_rules=False" : "")
            : fmt::format("give '{}' ignore_downstream_trigger_rules=False", circuit.task_id)));
  }
}

}  // namespace

void check_short_circuit(const Subject& subject, Findings& findings) {
  for (const Task& task : subject.dag->tasks) {
    const Skips skips = subject.of(task).skips;
    if (skips == Skips::ShortCircuit || skips == Skips::ShortCircuitDirect) report_overridden(subject, task, findings);
  }
}

}  // namespace etesian::check
