#include "check/formats.hpp"

#include <set>

#include "base/text.hpp"
#include "config/percent_encoding.hpp"

namespace etesian::check {
namespace {

std::string shown_path(const std::string& file, const Path& root) {
  const std::string prefix = (root / "").string();
  return file.starts_with(prefix) ? file.substr(prefix.size()) : file;
}

/// A user's text must not steer the terminal.
std::string printable(std::string_view text) {
  std::string safe(text);
  std::ranges::replace_if(
      safe, [](unsigned char letter) { return (letter < ' ' && letter != '\n' && letter != '\t') || letter == 0x7F; },
      '?');
  return safe;
}

/// Cut between characters.
std::string shortened(std::string_view line) {
  size_t end = 200;
  if (line.size() <= end) return std::string(line);
  while (end > 0 && (line[end] & 0xC0) == 0x80) --end;
  return std::string(line.substr(0, end)) + "...";
}

std::string workflow_escaped(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char letter : text) {
    const bool is_plain = special.find(letter) == std::string_view::npos;
    escaped += is_plain ? std::string(1, letter) : fmt::format("%{:02X}", static_cast<int>(letter));
  }
  return escaped;
}

/// A line in a factory makes tasks for many DAGs, and the message alone may not say which is meant.
std::string message_with_dag(const Finding& finding) {
  const bool is_named = !finding.dag_id || finding.message.find("'" + *finding.dag_id + "'") != std::string::npos;
  return is_named ? finding.message : fmt::format("DAG '{}': {}", *finding.dag_id, finding.message);
}

std::string with_fix(const Finding& finding) { return message_with_dag(finding) + "\nfix: " + finding.fix; }

Json sarif_result(const Finding& finding, const Path& root) {
  const std::string path = shown_path(finding.file, root);
  Json place{{"artifactLocation", {{"uri", (path.starts_with('/') ? "file://" : "") + percent_encode(path, "/")}}}};
  if (finding.line > 0) place["region"] = {{"startLine", finding.line}};
  return {{"ruleId", finding.code},
          {"level", finding.severity},
          {"message", {{"text", with_fix(finding)}}},
          {"locations", Json::array({Json{{"physicalLocation", place}}})},
          {"properties", {{"dag_id", finding.dag_id}, {"task_id", finding.task_id}}}};
}

}  // namespace

std::string as_text(const Finding& finding, std::string_view source_line, std::string_view detail, const Path& root,
                    bool in_colour) {
  const auto paint = [&](const char* style, std::string_view text) {
    return in_colour ? fmt::format("\x1b[{}m{}\x1b[0m", style, printable(text)) : printable(text);
  };
  std::string text =
      fmt::format("{}: {}: {} {}\n", paint("1", to_string(Location{shown_path(finding.file, root), finding.line})),
                  paint(finding.severity == Severity::Error ? "1;31" : "1;33", name_of(finding.severity)),
                  printable(message_with_dag(finding)), paint("2", fmt::format("[{}]", name_of(finding.code))));
  if (!trim(source_line).empty()) {
    text += fmt::format("{} {}\n", paint("2", fmt::format("{:>5} |", finding.line)),
                        printable(shortened(trim(source_line))));
  }
  text += fmt::format("   {} {}\n", paint("1;32", "fix:"), printable(finding.fix));
  if (trim(detail).empty()) return text;
  for (const std::string& line : split(trim(detail), '\n')) text += paint("2", "        " + line) + "\n";
  return text;
}

std::string as_annotation(const Finding& finding, const Path& root) {
  return fmt::format("::{} file={}{},title={}::{}\n", name_of(finding.severity),
                     workflow_escaped(shown_path(finding.file, root), "%\r\n:,"),
                     finding.line > 0 ? fmt::format(",line={}", finding.line) : "", name_of(finding.code),
                     workflow_escaped(with_fix(finding), "%\r\n"));
}

Json as_sarif(const Findings& findings, const Path& root) {
  Json rules = Json::array(), results = Json::array();
  std::set<Code> described;
  for (const Finding& finding : findings) {
    if (described.insert(finding.code).second) rules.push_back(Json{{"id", finding.code}});
    results.push_back(sarif_result(finding, root));
  }
  const Json driver{{"name", "etesian"}, {"version", ETESIAN_VERSION}, {"rules", rules}};
  return {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
          {"version", "2.1.0"},
          {"runs", Json::array({Json{{"tool", {{"driver", driver}}}, {"results", results}}})}};
}

}  // namespace etesian::check
