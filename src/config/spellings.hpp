#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace etesian {

/// How else a program may print a text: URL-encoded, quoted for a shell or SQL, or with its control and non-ASCII
/// characters escaped as JSON or Python's repr of a str or of bytes would. No backslash is put before a quote.
[[nodiscard]] std::vector<std::string> other_spellings(std::string_view text);

}  // namespace etesian
