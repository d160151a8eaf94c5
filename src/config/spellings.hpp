#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace etesian {

/// How else a program may print a text: URL-encoded, or with its control and non-ASCII characters escaped as JSON or
/// Python's repr of a str or of bytes would. Quotes and backslashes are left as they are.
[[nodiscard]] std::vector<std::string> other_spellings(std::string_view text);

}  // namespace etesian
