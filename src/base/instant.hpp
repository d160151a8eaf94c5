#pragma once

#include <cctz/time_zone.h>

#include <chrono>
#include <string>
#include <string_view>

#include "base/result.hpp"

namespace etesian {

/// Microseconds, as in Python's datetime.
using Duration = std::chrono::microseconds;
using Instant = std::chrono::sys_time<Duration>;
using TimeZone = cctz::time_zone;

/// The period that a run covers.
struct Interval {
  Instant start;
  Instant end;

  bool operator==(const Interval&) const = default;
};

/// The wall clock. The core and the timetables never call this: they are given the time.
[[nodiscard]] Instant clock_now();

[[nodiscard]] Duration from_seconds(double seconds);
[[nodiscard]] double to_seconds(Duration duration);

/// Finds a zone by its IANA name, "UTC" in any case, or a fixed offset such as "+09:00".
[[nodiscard]] Result<TimeZone> find_time_zone(std::string_view name);

/// As Python's isoformat(): "2024-03-05T06:30:00+00:00", with six more digits if there is a fraction.
[[nodiscard]] std::string to_iso(Instant instant, const TimeZone& zone = cctz::utc_time_zone());

/// Reads ISO 8601 as people type it: a date alone or with a time, with or without separators and an offset.
/// Without an offset the time is in `zone`. Day-first and month-first dates are ambiguous, and are refused.
[[nodiscard]] Result<Instant> parse_instant(std::string_view text, const TimeZone& zone = cctz::utc_time_zone());

/// "250 ms", "3.2 s", "5 min 3 s", "2 h 10 min", "3 d 4 h".
[[nodiscard]] std::string describe(Duration duration);
/// "1 day, 2:03:04", as Python's `str` of a timedelta.
[[nodiscard]] std::string print_timedelta(Duration length);

}  // namespace etesian
