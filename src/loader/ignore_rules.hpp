#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.hpp"

namespace etesian {

enum class IgnoreSyntax : std::uint8_t { Glob, Regexp };

constexpr auto names_of(IgnoreSyntax /*syntax*/) { return std::array<std::string_view, 2>{"glob", "regexp"}; }

/// A line of an `.airflowignore` file, without its comment.
struct IgnorePattern {
  std::string text;
  Location where;
};

[[nodiscard]] Result<std::vector<IgnorePattern>> read_ignore_file(const Path& file);

/// The syntax in which the patterns make sense, if some make sense in only one and none in only the other.
[[nodiscard]] std::optional<IgnoreSyntax> evident_syntax(const std::vector<IgnorePattern>& patterns);

/// Python's `re.match` with this pattern. A match that takes too long to try fails.
[[nodiscard]] Result<std::function<bool(std::string_view)>> matcher_of_starts(std::string_view python_regexp);

/// The patterns in force in one folder. Paths are relative to the top of the walk, and a folder's ends in a slash.
class IgnoreRules {
 public:
  /// Adds the patterns of the file in `folder`, which is "" at the top. A bad one is reported and left out.
  void add(const std::vector<IgnorePattern>& patterns, IgnoreSyntax syntax, std::string_view folder,
           std::vector<Diagnostic>& errors);

  /// The last pattern that matches decides. One that takes too long to try is reported, and matches nothing more.
  [[nodiscard]] bool ignores(std::string_view path, std::vector<Diagnostic>& errors) const;

 private:
  struct Rule;
  std::vector<std::shared_ptr<Rule>> rules_;
};

}  // namespace etesian
