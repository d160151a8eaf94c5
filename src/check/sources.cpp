#include "check/sources.hpp"

#include "base/files.hpp"
#include "base/text.hpp"

namespace etesian::check {
namespace {

bool is_comment_line(std::string_view line) { return trim(line).starts_with('#') || trim(line).starts_with("//"); }

bool has_ignore_for(std::string_view line, Code code) {
  constexpr std::string_view tool = "etesian:", verb = "ignore";
  const size_t comment = std::min(line.find('#'), line.find("//"));
  const size_t at = comment == std::string_view::npos ? comment : line.find(tool, comment);
  if (at == std::string_view::npos) return false;
  std::string_view rest = trim(line.substr(at + tool.size()));
  if (!rest.starts_with(verb)) return false;
  rest.remove_prefix(verb.size());
  if (!trim(rest).starts_with('[')) return rest.empty() || rest.starts_with(' ');
  rest = trim(rest).substr(1);
  return std::ranges::any_of(split(rest.substr(0, rest.find(']')), ','),
                             [&](const std::string& listed) { return trim(listed) == name_of(code); });
}

}  // namespace

std::string_view Sources::line(const std::string& file, int number) {
  if (number <= 0) return {};
  const auto [entry, is_new] = files_.try_emplace(file);
  if (is_new && !file.ends_with(".zip")) {
    if (const Result<std::string> text = read_text_file(file)) entry->second = split(*text, '\n');
  }
  if (number > std::ssize(entry->second)) return {};
  const std::string_view text = entry->second[number - 1];
  return text.ends_with('\r') ? text.substr(0, text.size() - 1) : text;
}

bool Sources::silences(const Finding& finding) {
  for (int number = finding.line; number > 0; --number) {
    const std::string_view text = line(finding.file, number);
    if (number < finding.line && !is_comment_line(text)) break;
    if (has_ignore_for(text, finding.code)) return true;
  }
  return false;
}

}  // namespace etesian::check
