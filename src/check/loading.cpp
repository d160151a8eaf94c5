#include "check/checks.hpp"

// import-error, duplicate-dag-id, ambiguous-dialect and unimported-history, and what a load refuses as unsupported.
// Loading finds these itself.
namespace etesian::check {
namespace {

Code code_of(const Diagnostic& diagnostic, Code usual) {
  if (diagnostic.code.empty()) return usual;
  const Result<Code> code = parse_name<Code>(diagnostic.code);
  return code ? *code : usual;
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
  Finding finding = finding_from(file, error, code_of(error, Code::ImportError), Severity::Error);
  if (finding.fix.empty()) finding.fix = "correct this line; until then the DAG is not loaded";
  return finding;
}

Finding from_load_warning(const Project& project, const SourceFile& file, const Diagnostic& warning) {
  const Code code = code_of(warning, Code::UnsupportedFeature);
  Finding finding = finding_from(file, warning, code, Severity::Warning);
  if (finding.fix.empty()) finding.fix = "remove it";
  for (const std::string& dag_id : file.dag_ids) {
    if (!finding.dag_id && warning.cause.find("'" + dag_id + "'") != std::string::npos) finding.dag_id = dag_id;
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
      // check_default_args has these.
      if (warning.code != name_of(Code::UnusedDefaultArg))
        findings.push_back(from_load_warning(project, file, warning));
    }
  }
}

}  // namespace etesian::check
