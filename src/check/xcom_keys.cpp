#include "check/checks.hpp"
#include "check/wording.hpp"

namespace etesian::check {
namespace {

std::optional<Finding> judge_key(const Dag& dag, const Task& task, const Task& source, const Output& output,
                                 const Pull& pull) {
  const auto report = [&](bool is_certain, const std::string& key, const std::string& problem, const std::string& fix) {
    return finding_at(
        {dag, &task}, Code::UnknownXComKey, error_if(is_certain && !pull.unsure),
        fmt::format("task '{}' reads '{}' from task '{}', {}", task.task_id, key, source.task_id, problem), fix);
  };
  const auto report_lack = [&](bool is_certain, const std::string& key) {
    const std::string nearest = suggest_id(key, output.keys);
    return report(is_certain, key,
                  fmt::format("but its result, {}, has {}", output.type,
                              output.keys.empty() ? "no keys" : "only " + listed(output.keys)),
                  nearest.empty() ? fmt::format("use one of those, or add '{}' to {}", key, output.type) : nearest);
  };
  const auto declares = [&](const std::string& key) { return std::ranges::count(output.keys, key) > 0; };
  if (pull.key == return_key) {
    // The result of a mapped task is a list.
    const bool is_known =
        !pull.field || source.length || declares(*pull.field) || std::ranges::count(output.members, *pull.field) > 0;
    return is_known ? std::nullopt : std::optional(report_lack(true, *pull.field));
  }
  if (output.more_keys || (output.spread && declares(pull.key))) return std::nullopt;
  if (!declares(pull.key)) return report_lack(!output.unsure, pull.key);
  return report(
      !output.unsure, pull.key, fmt::format("which pushes its {} only as a whole", output.type),
      fmt::format("take the whole result and read '{}' from that, or return a dict with multiple_outputs=True",
                  pull.key));
}

}  // namespace

void check_xcom_keys(const Subject& subject, Findings& findings) {
  const Dag& dag = *subject.dag;
  for (const Task& task : dag.tasks) {
    for (const Pull& pull : subject.of(task).pulls) {
      const Task* source = dag.find(pull.task_id);
      if (source == nullptr || !subject.of(*source).output) continue;
      if (auto finding = judge_key(dag, task, *source, *subject.of(*source).output, pull)) {
        findings.push_back(std::move(*finding));
      }
    }
  }
}

}  // namespace etesian::check
