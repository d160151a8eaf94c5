#pragma once

#include "dag/dag.hpp"

// The phrases that several checks' messages share.
namespace etesian::check {

/// "'a'", "'a' and 'b'", "'a', 'b', 'c', 'd', 'e' and 7 more".
[[nodiscard]] std::string listed(const Names& names, std::string_view last_word = "and");

/// "task 'a'", or for several "task 'a' (and 2 more tasks)".
[[nodiscard]] std::string task_and_others(const Task& first, size_t count);

/// "did you mean 'x'?" for the id that `missing` was most likely renamed to or mistyped from, or "".
[[nodiscard]] std::string suggest_id(const std::string& missing, const Names& ids);

/// As it is written in Python: "timedelta(days=1, hours=3)".
[[nodiscard]] std::string as_timedelta(Duration duration);

/// "2024-01-06T09:00:00+09:00 (Sat)".
[[nodiscard]] std::string with_weekday(Instant instant, const TimeZone& zone);

}  // namespace etesian::check
