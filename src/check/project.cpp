#include "check/project.hpp"

#include <tuple>

#include "base/text.hpp"
#include "check/checks.hpp"
#include "check/sources.hpp"

namespace etesian::check {

Finding finding_at(Culprit culprit, Code code, Severity severity, std::string message, std::string fix) {
  const Task* task = culprit.task;
  return {.code = code,
          .severity = severity,
          .file = task != nullptr ? task->file : culprit.dag.file,
          .line = task != nullptr ? task->line : culprit.dag.line,
          .dag_id = culprit.dag.dag_id,
          .task_id = task != nullptr ? std::optional(task->task_id) : std::nullopt,
          .message = std::move(message),
          .fix = std::move(fix)};
}

Names read_external_dags(std::string_view text) {
  Names patterns;
  for (const std::string& line : split(text, '\n')) {
    const std::string_view pattern = trim(std::string_view(line).substr(0, line.find('#')));
    if (!pattern.empty()) patterns.emplace_back(pattern);
  }
  return patterns;
}

Report check_project(const Project& project) {
  Findings findings;
  for (const auto run : {check_loading, check_external_references, check_schedule_mismatch, check_first_run_deadlock,
                         check_cross_dag_cycle}) {
    run(project, findings);
  }
  for (const auto& [dag_id, subject] : project.dags) {
    for (const auto run :
         {check_join_skipped, check_short_circuit, check_xcom_sources, check_xcom_keys, check_templates,
          check_default_args, check_callback_signature, check_moving_start_date, check_unsupported_feature}) {
      run(subject, findings);
    }
    check_pool_too_small(project, subject, findings);
  }

  const auto identity = [](const Finding& one) {
    return std::tie(one.file, one.line, one.dag_id, one.task_id, one.code, one.message);
  };
  // Of two that differ only in severity, the error stays.
  std::ranges::stable_sort(findings, {}, &Finding::severity);
  std::ranges::stable_sort(findings, {}, identity);
  const auto repeats = std::ranges::unique(findings, {}, identity);
  findings.erase(repeats.begin(), repeats.end());

  Sources sources;
  const size_t silenced = std::erase_if(findings, [&](const Finding& one) { return sources.silences(one); });
  return {std::move(findings), static_cast<int>(silenced)};
}

}  // namespace etesian::check
