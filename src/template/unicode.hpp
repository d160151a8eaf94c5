#pragma once

#include <string>
#include <string_view>

namespace etesian::templates {

[[nodiscard]] bool is_ascii(std::string_view text);
[[nodiscard]] bool is_utf8(std::string_view text);

// The rest take valid UTF-8.

[[nodiscard]] std::u32string code_points(std::string_view text);
[[nodiscard]] std::string to_utf8(std::u32string_view points);

/// As Python's `str.isspace`.
[[nodiscard]] bool is_python_space(char32_t point);
[[nodiscard]] std::string_view without_leading_space(std::string_view text);
[[nodiscard]] std::string_view without_trailing_space(std::string_view text);

}  // namespace etesian::templates
