#include "check/checks.hpp"

// import-error, duplicate-dag-id and ambiguous-dialect, and what a load refuses as unsupported. Loading finds these
// itself, and its diagnostics have no code, so they are told apart by their words.
namespace etesian::check {
namespace {

bool says(const Diagnostic& diagnostic, std::string_view words) {
  return diagnostic.cause.find(words) != std::string::npos;
}

/// The name in "… `before`'name' …".
std::optional<std::string> named_after(const std::string& cause, const std::string& before) {
  const size_t at = cause.find(before + "'");
  if (at == std::string::npos) return std::nullopt;
  const size_t start = at + before.size() + 1;
  return cause.substr(start, cause.find('\'', start) - start);
}

Finding finding_from(const SourceFile& file, const Diagnostic& diagnostic, Code code, Severity severity) {
  return {.code = code,
          .severity = severity,
          .file = diagnostic.where.file.empty() ? file.path : diagnostic.where.file,
          .line = diagnostic.where.line,
          .dag_id = named_after(diagnostic.cause, code == Code::DuplicateDagId ? "DAG id " : "DAG "),
          .task_id = diagnostic.cause.starts_with("task '") ? named_after(diagnostic.cause, "task ") : std::nullopt,
          .message = diagnostic.cause,
          .fix = diagnostic.fix};
}

Finding from_load_error(const SourceFile& file, const Diagnostic& error) {
  Code code = Code::ImportError;
  if (says(error, "DAG id '") && says(error, " is already ")) code = Code::DuplicateDagId;
  // Python's own TypeError says "'<' not supported between", and a library may say anything.
  const bool is_ours = error.cause.substr(0, error.cause.find(' ')).find("Error:") == std::string::npos;
  if (says(error, " not supported") && (is_ours || says(error, "etesian") || says(error, "@task."))) {
    code = Code::UnsupportedFeature;
  }
  Finding finding = finding_from(file, error, code, Severity::Error);
  if (finding.fix.empty()) finding.fix = "correct this line; until then the DAG is not loaded";
  return finding;
}

Finding from_load_warning(const Project& project, const SourceFile& file, const Diagnostic& warning) {
  Code code = says(warning, " runs with Airflow ") ? Code::AmbiguousDialect : Code::UnsupportedFeature;
  if (says(warning, "gives no DAG")) code = Code::ImportError;
  Finding finding = finding_from(file, warning, code, Severity::Warning);
  if (finding.fix.empty()) finding.fix = "remove it";
  for (const std::string& dag_id : file.dag_ids) {
    if (!finding.dag_id && says(warning, "'" + dag_id + "'")) finding.dag_id = dag_id;
  }
  if (const Subject* subject = project.find(finding.dag_id.value_or("")); subject && code == Code::AmbiguousDialect) {
    finding.file = subject->dag->file;
    finding.line = subject->dag->line;
  }
  return finding;
}

}  // namespace

void check_loading(const Project& project, Findings& findings) {
  for (const SourceFile& file : project.files) {
    for (const Diagnostic& error : file.errors) findings.push_back(from_load_error(file, error));
    for (const Diagnostic& warning : file.warnings) {
      // unused-default-arg has these.
      if (!says(warning, "in default_args")) findings.push_back(from_load_warning(project, file, warning));
    }
  }
}

}  // namespace etesian::check
