#pragma once

#include <cctz/civil_time.h>

#include <array>
#include <bitset>
#include <optional>
#include <string_view>

#include "base/result.hpp"

namespace etesian {

enum class Direction { Backward = -1, Forward = 1 };

/// The wall-clock times that a cron expression names. It knows nothing of time zones.
struct Cron {
  static constexpr int first_year = 1970;
  static constexpr int last_year = 2099;
  /// Stands for "the last" among the weeks of `nth_weekdays`.
  static constexpr int last_week = 0;

  std::bitset<60> seconds = 1;
  std::bitset<60> minutes;
  std::bitset<24> hours;
  std::bitset<13> months;
  /// Counted from `first_year`; nothing means every year.
  std::optional<std::bitset<last_year - first_year + 1>> years;

  // A day matches if any of these four names it.
  std::bitset<32> days;
  bool last_day = false;
  std::optional<int> weekday_nearest_to;
  /// For each weekday from Sunday, which of its occurrences in a month: 1 to 5, or `last_week`.
  std::array<std::bitset<6>, 7> nth_weekdays;

  /// The nearest named time in that direction, `from` included. Nothing if there is none, as for 30 February.
  [[nodiscard]] std::optional<cctz::civil_second> seek(cctz::civil_second from, Direction direction) const;
};

/// What a preset such as "@daily" stands for; any other text is returned as it is.
[[nodiscard]] std::string_view expand_preset(std::string_view expression);

/// Reads a preset, or five to seven fields: minute, hour, day of month, month, day of week, second, year.
[[nodiscard]] Result<Cron> parse_cron(std::string_view expression);

}  // namespace etesian
