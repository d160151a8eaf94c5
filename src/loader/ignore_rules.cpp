#include "loader/ignore_rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <boost/regex.hpp>

#include "base/text.hpp"

namespace etesian {
namespace {

/// Patterns are matched as wide text, so that `?` and `.` stand for a character and not a byte.
std::wstring as_wide_text(std::string_view text) {
  return boost::locale::conv::utf_to_utf<wchar_t>(text.data(), text.data() + text.size());
}

bool holds_any_of(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

bool is_only_a_regexp(std::string_view text) {
  // `name.*` and `.*.swp` are good globs too, so `.*` counts only beside a separator.
  return text.starts_with('^') || text.ends_with('$') ||
         holds_any_of(text, {"|", "\\.", "\\d", "\\w", "(?", ".+", "]+", "_.*", "-.*", ".*_", ".*/", "/.*"});
}

bool is_only_a_glob(std::string_view text) {
  // `name/*` is a regexp too, for any number of slashes, and is common in both kinds of file.
  return text.starts_with('*') || text.starts_with('?') || text.starts_with('!') || text.starts_with("/*") ||
         holds_any_of(text, {"**", "[!", "/*.", "_*.", "-*.", "_?.", "??"});
}

void append_literally(std::string& regexp, char letter) {
  if (std::string_view("\\^$.|?*+()[]{}").find(letter) != std::string_view::npos) regexp += '\\';
  regexp += letter;
}

/// Translates the `[...]` that `glob` starts with, and returns its length.
size_t append_letter_set(std::string& regexp, std::string_view glob) {
  const size_t first = glob.starts_with("[!") || glob.starts_with("[^") ? 2 : 1;
  const size_t end = glob.find(']', first + 1);
  if (end == std::string_view::npos) throw std::invalid_argument("a '[' is not closed");
  regexp += first == 2 ? "[^" : "[";
  for (const char letter : glob.substr(first, end - first)) append_literally(regexp, letter);
  regexp += ']';
  return end + 1;
}

std::string regexp_for_name(std::string_view glob) {
  if (glob == "*") return "[^/]+";
  std::string regexp;
  while (!glob.empty()) {
    size_t used = 1;
    if (glob[0] == '*') {
      regexp += "[^/]*";
      used = std::min(glob.find_first_not_of('*'), glob.size());
    } else if (glob[0] == '?') {
      regexp += "[^/]";
    } else if (glob[0] == '[') {
      used = append_letter_set(regexp, glob);
    } else {
      if (glob == "\\") throw std::invalid_argument("it ends in a backslash");
      if (glob[0] == '\\') used = 2;
      append_literally(regexp, glob[used - 1]);
    }
    glob.remove_prefix(used);
  }
  return regexp;
}

/// A `.gitignore` pattern without its `!`. It matches a path, and all that is below that path.
std::string regexp_for_glob(std::string_view glob) {
  const bool folders_only = glob.ends_with('/');
  if (folders_only) glob.remove_suffix(1);
  if (glob.starts_with('/')) glob.remove_prefix(1);
  if (glob.empty()) throw std::invalid_argument("it names no file");
  std::string regexp = "^";
  for (const std::string& name : split(glob, '/')) regexp += name == "**" ? "(?:.+/)?" : regexp_for_name(name) + "/";
  // The slash after the last name is there only if the path goes on, or is a folder's.
  if (regexp.ends_with('/')) return folders_only ? regexp : regexp.substr(0, regexp.size() - 1) + "(?:/|$)";
  return folders_only ? regexp + "(?<=/)" : regexp;
}

/// Respells what Python and Boost read differently.
std::string regexp_for_boost(std::string_view python) {
  std::string regexp;
  for (size_t at = 0; at < python.size(); ++at) {
    const std::string_view rest = python.substr(at);
    if (rest.starts_with("(?P<")) {
      regexp += "(?";
      at += 2;
    } else if (rest.size() > 1 && rest[0] == '\\') {
      if (std::string_view("<>'`").find(rest[1]) == std::string_view::npos) regexp += '\\';
      regexp += python[++at];
    } else {
      regexp += rest[0];
    }
  }
  return regexp;
}

}  // namespace

struct IgnoreRules::Rule {
  /// What of a path the expression sees: all of it, the part below the rule's own folder, or the last name.
  enum class Sees : std::uint8_t { Whole, BelowFolder, Name };

  IgnorePattern pattern;
  boost::wregex expression = boost::wregex();
  Sees sees = Sees::Whole;
  size_t folder_length = 0;
  bool keeps = false;
  bool given_up = false;

  [[nodiscard]] bool matches(std::wstring_view path) const {
    if (sees == Sees::BelowFolder) path.remove_prefix(folder_length);
    if (sees == Sees::Name) path.remove_prefix(path.substr(0, path.size() - 1).rfind(L'/') + 1);
    // A regexp sees no slash after a folder's name.
    if (sees == Sees::Whole && path.ends_with(L'/')) path.remove_suffix(1);
    return boost::regex_search(path.begin(), path.end(), expression, boost::match_single_line);
  }
};

Result<std::vector<IgnorePattern>> read_ignore_file(const Path& file) {
  const Result<std::string> content = read_text_file(file);
  if (!content) return content.error();
  if (content->find('\0') != std::string::npos) {
    return Diagnostic{{file}, "the file is not UTF-8 text, so its patterns are not applied", "save it as UTF-8"};
  }
  std::vector<IgnorePattern> patterns;
  int line = 0;
  for (const std::string& ended_by_newline : split(*content, '\n')) {
    std::vector<std::string> lines = split(ended_by_newline, '\r');
    if (ended_by_newline.ends_with('\r')) lines.pop_back();
    for (std::string& text : lines) {
      ++line;
      if (const size_t comment = text.find('#'); comment != std::string::npos) {
        text.resize(comment);
        text.resize(text.find_last_not_of(" \t") + 1);
      }
      if (!trim(text).empty()) patterns.push_back({std::move(text), {file, line}});
    }
  }
  return patterns;
}

std::optional<IgnoreSyntax> evident_syntax(const std::vector<IgnorePattern>& patterns) {
  const auto text = &IgnorePattern::text;
  const auto is_regexp = [](std::string_view pattern) { return is_only_a_regexp(pattern) && !is_only_a_glob(pattern); };
  const bool glob = std::ranges::any_of(patterns, is_only_a_glob, text);
  if (glob == std::ranges::any_of(patterns, is_regexp, text)) return std::nullopt;
  return glob ? IgnoreSyntax::Glob : IgnoreSyntax::Regexp;
}

Result<std::function<bool(std::string_view)>> matcher_of_starts(std::string_view python_regexp) {
  boost::wregex expression;
  expression.imbue(std::locale("C.UTF-8"));
  try {
    expression.assign(as_wide_text(regexp_for_boost(python_regexp)));
  } catch (const boost::regex_error& error) {
    return Diagnostic{.cause = fmt::format("'{}' is not a regular expression: {}", python_regexp, error.what())};
  }
  return std::function<bool(std::string_view)>([expression](std::string_view text) {
    try {
      return boost::regex_search(as_wide_text(text), expression, boost::match_continuous | boost::match_single_line);
    } catch (const std::runtime_error&) {
      return false;
    }
  });
}

void IgnoreRules::add(const std::vector<IgnorePattern>& patterns, IgnoreSyntax syntax, std::string_view folder,
                      std::vector<Diagnostic>& errors) {
  const bool is_glob = syntax == IgnoreSyntax::Glob;
  for (const IgnorePattern& pattern : patterns) {
    Rule rule{.pattern = pattern, .folder_length = as_wide_text(folder).size()};
    std::string_view text = pattern.text;
    if (is_glob) {
      if (!text.ends_with("\\ ")) text = text.substr(0, text.find_last_not_of(" \t") + 1);
      rule.keeps = text.starts_with('!');
      if (rule.keeps) text.remove_prefix(1);
      rule.sees = text.find('/') < text.size() - 1 ? Rule::Sees::BelowFolder : Rule::Sees::Name;
    }
    const auto report = [&](std::string_view reason) {
      errors.push_back({pattern.where,
                        fmt::format("'{}' is not a valid {} pattern, so it ignores nothing: {}", pattern.text,
                                    is_glob ? "glob" : "regexp", reason),
                        fmt::format("correct it, or set [core] dag_ignore_file_syntax to {} if the patterns are that",
                                    is_glob ? "regexp" : "glob")});
    };
    // For `\w` and `(?i)` beyond ASCII.
    static const std::locale unicode("C.UTF-8");
    rule.expression.imbue(unicode);
    try {
      rule.expression.assign(as_wide_text(is_glob ? regexp_for_glob(text) : regexp_for_boost(text)));
      rules_.push_back(std::make_shared<Rule>(std::move(rule)));
    } catch (const boost::regex_error& error) {
      report(boost::regex_traits<wchar_t>().error_string(error.code()));
    } catch (const std::invalid_argument& error) {
      report(error.what());
    }
  }
}

bool IgnoreRules::ignores(std::string_view path, std::vector<Diagnostic>& errors) const {
  if (rules_.empty()) return false;
  const std::wstring wide = as_wide_text(path);
  for (auto next = rules_.rbegin(); next != rules_.rend(); ++next) {
    const std::shared_ptr<Rule>& rule = *next;
    try {
      if (!rule->given_up && rule->matches(wide)) return !rule->keeps;
    } catch (const std::runtime_error&) {
      rule->given_up = true;
      errors.push_back({rule->pattern.where,
                        fmt::format("'{}' takes too long to try on '{}'", rule->pattern.text, path),
                        "write it with fewer repetitions inside repetitions"});
    }
  }
  return false;
}

}  // namespace etesian
