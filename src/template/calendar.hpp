#pragma once

#include <array>

#include "template/value.hpp"

namespace etesian::templates {

/// What a clock on the wall shows.
struct WallTime {
  cctz::civil_second clock;
  Integer microsecond = 0;
};

/// Year, month, day, hour, minute, second and microsecond.
using DateFields = std::array<Integer, 7>;

/// Declines years that Python's versions print differently, and offsets that are not whole minutes.
[[nodiscard]] WallTime wall_time(const DateTime& date);

/// The same kind of date in the same zone, at another time. Declines a time that the zone skips or repeats.
[[nodiscard]] DateTime at_wall_time(DateTime date, const WallTime& wall);

[[nodiscard]] DateFields fields_of(const WallTime& wall);
/// Declines fields that are out of range.
[[nodiscard]] WallTime from_fields(const DateFields& fields);

[[nodiscard]] DateTime naive_date(const WallTime& wall);

/// Monday is 0.
[[nodiscard]] int weekday_of(cctz::civil_day day);
[[nodiscard]] int days_in_month(cctz::civil_month month);

/// `date + timedelta`.
[[nodiscard]] DateTime shifted(DateTime date, Duration by);

/// `count` times `unit`. Declines more than some thousands of years, so that sums of a few cannot overflow.
[[nodiscard]] Duration times(Integer count, Duration unit);

/// The zone that pendulum knows by this name.
[[nodiscard]] TimeZone zone_named(const std::string& name);

}  // namespace etesian::templates
