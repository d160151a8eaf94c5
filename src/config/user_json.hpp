#pragma once

#include <string>
#include <string_view>

#include "base/json.hpp"

namespace etesian {

/// Reads JSON as Python does. NaN, Infinity and integers of any size become opaque values that only `to_python_text`
/// can write back; they are neither strings nor numbers. An error has the line, but quotes nothing: it may be a secret.
[[nodiscard]] Result<Json> parse_user_json(std::string_view text);

/// As Python's json.dumps(value, indent=indent, ensure_ascii=ascii). A negative indent gives one line.
[[nodiscard]] std::string to_python_text(const Json& value, int indent = -1, bool ascii = true);

/// As Python's str() of the parsed value.
[[nodiscard]] std::string python_str(const Json& value);

/// UTF-8, with no NUL.
[[nodiscard]] bool is_utf8_text(const std::string& text);

}  // namespace etesian
