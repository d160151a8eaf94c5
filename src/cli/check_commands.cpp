#include <unistd.h>

#include "base/text.hpp"
#include "check/formats.hpp"
#include "check/sources.hpp"
#include "cli/subcommand.hpp"
#include "ops/checking.hpp"

namespace etesian::cli {
namespace {

/// The traceback of an import error, if it shows more than the line itself.
std::string_view detail_for(const check::Finding& finding, const CheckResult& result) {
  if (finding.code != check::Code::ImportError) return {};
  for (const check::SourceFile& file : result.files) {
    for (const Diagnostic& error : file.errors) {
      if (error.cause != finding.message || error.where != Location{finding.file, finding.line}) continue;
      const bool is_traceback = error.detail.find("  File \"") != std::string::npos;
      if (!is_traceback || error.detail.find("  File \"") != error.detail.rfind("  File \"")) return error.detail;
    }
  }
  return {};
}

std::string check_summary(const CheckResult& result, long long errors) {
  const long long warnings = std::ssize(result.report.findings) - errors;
  const std::string found = result.report.findings.empty()
                                ? "No mistakes found"
                                : counted(errors, "error") + " and " + counted(warnings, "warning");
  return fmt::format("{} in {} from {}{}\n", found, counted(result.dags, "DAG"),
                     counted(std::ssize(result.files), "file"),
                     result.report.silenced > 0 ? fmt::format(" ({} silenced)", result.report.silenced) : "");
}

int run_check(const Invocation& in) {
  const std::optional<std::string> path = in.find("path");
  const CheckResult result =
      check_path(in.settings(), path ? std::optional<Path>(*path) : std::nullopt, in.list("--external"));
  const check::Findings& findings = result.report.findings;
  const long long errors = std::ranges::count(findings, check::Severity::Error, &check::Finding::severity);
  const Path root = std::filesystem::current_path();
  const std::string format = in.text("--output");
  if (format == "json" || format == "sarif") {
    const Json document = format == "json" ? Json(findings) : check::as_sarif(findings, root);
    fmt::print("{}\n", document.dump(2, ' ', false, Json::error_handler_t::replace));
  } else {
    const bool in_colour = isatty(STDOUT_FILENO) != 0 && !in.settings().environment().contains("NO_COLOR");
    check::Sources sources;
    for (const check::Finding& one : findings) {
      fmt::print("{}", format == "github" ? check::as_annotation(one, root)
                                          : check::as_text(one, sources.line(one.file, one.line),
                                                           detail_for(one, result), root, in_colour) +
                                                "\n");
    }
    fmt::print("{}", check_summary(result, errors));
  }
  return errors > 0 || (in.has("--strict") && !findings.empty()) ? 1 : 0;
}

}  // namespace

void add_check_commands(Subcommands& commands) {
  commands.push_back({"check",
                      "Find mistakes in DAGs before they run",
                      {optional_argument("path", "A folder or a file; by default the dags folder"),
                       flag("--strict", "Exit with 1 on a warning too"),
                       list_option("--external", "The ids of DAGs that live elsewhere; * matches anything"),
                       choice("-o,--output", "The format", {"text", "json", "sarif", "github"}, "text")},
                      run_check});
}

}  // namespace etesian::cli
