#pragma once

#include <string>

#include "base/json.hpp"

namespace etesian::cli {

/// Block style with sorted keys, as PyYAML writes it. There is no line end after the last line.
[[nodiscard]] std::string to_yaml(const Json& value);

/// Gives unquoted scalars the types that PyYAML would, except that a number keeps the digits that were written
/// (see `parse_user_json`), and a date or an octal stays a string.
[[nodiscard]] Result<Json> parse_yaml(const std::string& text);

}  // namespace etesian::cli
