#pragma once

#include "core/verdict.hpp"

// The phrases that `why` and `plan` share.
namespace etesian {

/// "2024-03-05" at midnight, else "2024-03-05 06:30", with seconds only if there are any.
[[nodiscard]] std::string short_date(Instant instant, const TimeZone& zone);
/// "2024-03-05 06:30:00 UTC"
[[nodiscard]] std::string clock_time(Instant instant, const TimeZone& zone);

/// "etesian WORD...", with the words quoted as a shell needs them.
[[nodiscard]] std::string command_line(const Names& words);

/// Which end of a long list is shown. The rest is counted.
enum class Shown { First, Last };
/// "'a', 'b' and 'c'"
[[nodiscard]] std::string in_a_row(const Names& items, Shown end = Shown::First);

/// The setting behind a limit that has no room: "pool 'warehouse' (4 slots)", "max_active_tasks (16)".
[[nodiscard]] std::string name_of_limit(const Demand& demand);

}  // namespace etesian
