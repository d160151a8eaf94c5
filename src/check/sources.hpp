#pragma once

#include <map>
#include <string>
#include <vector>

#include "dag/finding.hpp"

namespace etesian::check {

/// Users' files by line, each read once.
class Sources {
 public:
  /// Empty if there is no such line.
  [[nodiscard]] std::string_view line(const std::string& file, int number);

  /// Whether `etesian: ignore` or `etesian: ignore[its-code]` is in a comment on the finding's line, or in the lines of
  /// comment just above it.
  [[nodiscard]] bool silences(const Finding& finding);

 private:
  std::map<std::string, std::vector<std::string>> files_;
};

}  // namespace etesian::check
