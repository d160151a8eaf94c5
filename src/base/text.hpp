#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace etesian {

/// These two know ASCII only.
[[nodiscard]] std::string lower(std::string_view text);
[[nodiscard]] std::string upper(std::string_view text);

[[nodiscard]] std::string_view trim(std::string_view text);
[[nodiscard]] std::vector<std::string> split(std::string_view text, char separator);

/// The whole text as a decimal integer, if it is one.
[[nodiscard]] std::optional<long long> parse_integer(std::string_view text);

/// "did you mean 'x'?" for the candidate nearest to a mistyped name, or "" if none is near.
[[nodiscard]] std::string suggest(std::string_view name, const std::vector<std::string>& candidates);

/// "1 task", "2 tasks".
[[nodiscard]] std::string counted(long long count, std::string_view noun);

/// 128 bits of BLAKE2b, in hexadecimal.
[[nodiscard]] std::string digest(std::string_view bytes);

/// 64 random bits, in hexadecimal.
[[nodiscard]] std::string random_id();

}  // namespace etesian
