#include "template/calendar.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace etesian::templates {

using namespace std::chrono_literals;

namespace {

bool is_modelled_year(cctz::year_t year) { return year >= 1000 && year < 9999; }

}  // namespace

WallTime wall_time(const DateTime& date) {
  const auto whole = std::chrono::floor<std::chrono::seconds>(date.instant);
  const auto local = date.zone.lookup(whole);
  decline_unless(is_modelled_year(local.cs.year()) && local.offset % 60 == 0);
  return {local.cs, (date.instant - whole).count()};
}

DateTime at_wall_time(DateTime date, const WallTime& wall) {
  const auto found = date.zone.lookup(wall.clock);
  decline_unless(found.kind == TimeZone::civil_lookup::UNIQUE && is_modelled_year(wall.clock.year()));
  date.instant = found.pre + Duration(wall.microsecond);
  return date;
}

DateFields fields_of(const WallTime& wall) {
  const cctz::civil_second& clock = wall.clock;
  return {clock.year(), clock.month(), clock.day(), clock.hour(), clock.minute(), clock.second(), wall.microsecond};
}

WallTime from_fields(const DateFields& fields) {
  decline_unless(std::ranges::all_of(fields, [](Integer field) { return field >= 0 && field <= 999'999; }));
  const auto [year, month, day, hour, minute, second, microsecond] = fields;
  // A civil time carries a field that is too large into the next.
  const WallTime wall{cctz::civil_second(year, month, day, hour, minute, second), microsecond};
  decline_unless(fields_of(wall) == fields);
  return wall;
}

DateTime naive_date(const WallTime& wall) { return at_wall_time({.kind = DateTime::Kind::Naive}, wall); }

int weekday_of(cctz::civil_day day) { return static_cast<int>(cctz::get_weekday(day)); }

int days_in_month(cctz::civil_month month) { return (cctz::civil_day(month + 1) - 1).day(); }

DateTime shifted(DateTime date, Duration by) {
  // pendulum goes through a float of seconds, which loses microseconds of a long span.
  decline_unless(by % 1s == 0s || std::chrono::abs(by) < std::chrono::years(30));
  date.instant += by;
  decline_unless(is_modelled_year(date.zone.lookup(date.instant).cs.year()));
  return date;
}

Duration times(Integer count, Duration unit) {
  constexpr Duration longest = std::chrono::years(9000);
  Integer product = 0;
  decline_unless(!__builtin_mul_overflow(count, unit.count(), &product));
  decline_unless(product > -longest.count() && product < longest.count());
  return Duration(product);
}

TimeZone zone_named(const std::string& name) {
  // Without a region, a name may be one of the spellings that only one of the two libraries knows.
  const bool has_region = name.find('/') != std::string::npos && name[0] >= 'A' && name[0] <= 'Z';
  decline_unless(has_region || lower(name) == "utc");
  decline_unless(name.find("//") == std::string::npos && name.find('\0') == std::string::npos);
  const Result<TimeZone> zone = find_time_zone(name);
  decline_unless(static_cast<bool>(zone));
  return *zone;
}

}  // namespace etesian::templates
