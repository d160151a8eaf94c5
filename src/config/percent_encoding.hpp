#pragma once

#include <string>
#include <string_view>

namespace etesian {

/// As Python's urllib.parse.quote.
[[nodiscard]] std::string percent_encode(std::string_view text, std::string_view safe = "");

/// As Python's urllib.parse.unquote: a % that two hexadecimal digits don't follow stays.
[[nodiscard]] std::string percent_decode(std::string_view text);

}  // namespace etesian
