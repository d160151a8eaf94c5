#include "timetable/cron.hpp"

#include <algorithm>

namespace etesian {
namespace {

constexpr int sunday = 0;
constexpr int saturday = 6;

int cron_weekday(cctz::civil_day day) { return (static_cast<int>(cctz::get_weekday(day)) + 1) % 7; }

/// The Monday to Friday nearest to a day, without leaving the month.
int nearest_working_day(cctz::civil_month month, int day, int month_length) {
  day = std::min(day, month_length);
  const int weekday = cron_weekday(cctz::civil_day(month) + (day - 1));
  if (weekday == saturday) return day > 1 ? day - 1 : day + 2;
  if (weekday == sunday) return day < month_length ? day + 1 : day - 2;
  return day;
}

bool names_day(const Cron& cron, cctz::civil_day date) {
  const cctz::civil_month month(date);
  const int month_length = (cctz::civil_day(month + 1) - 1).day();
  const int day = date.day();
  const auto& weeks = cron.nth_weekdays[cron_weekday(date)];
  return cron.days[day] || (cron.last_day && day == month_length) || weeks[(day + 6) / 7] ||
         (weeks[Cron::last_week] && day + 7 > month_length) ||
         (cron.weekday_nearest_to && day == nearest_working_day(month, *cron.weekday_nearest_to, month_length));
}

bool names_year(const Cron& cron, cctz::year_t year) {
  return !cron.years || (year >= Cron::first_year && year <= Cron::last_year && (*cron.years)[year - Cron::first_year]);
}

/// The first second outside the `Unit` that holds `time`.
template <class Unit>
cctz::civil_second leave(cctz::civil_second time, Direction direction) {
  const Unit unit(time);
  return direction == Direction::Forward ? cctz::civil_second(unit + 1) : cctz::civil_second(unit) - 1;
}

/// The nearest value of a field in that direction. Stepping a civil time there would normalise it at every step.
template <size_t Count>
std::optional<int> nearest_named(const std::bitset<Count>& field, int from, Direction direction) {
  for (int value = from; value >= 0 && value < static_cast<int>(Count); value += static_cast<int>(direction)) {
    if (field[value]) return value;
  }
  return std::nullopt;
}

}  // namespace

std::optional<cctz::civil_second> Cron::seek(cctz::civil_second from, Direction direction) const {
  // The rarest day that can be named, a fifth Monday in February, comes at least every 40 years.
  constexpr int longest_gap = 41;
  const auto lowest = std::max<cctz::year_t>(std::min<cctz::year_t>(from.year() - longest_gap, first_year), 1);
  const auto highest = std::min<cctz::year_t>(std::max<cctz::year_t>(from.year() + longest_gap, last_year), 9999);
  const int edge = direction == Direction::Forward ? 0 : 59;
  for (auto time = from; time.year() >= lowest && time.year() <= highest;) {
    const auto at = [&](int hour, int minute, int second) {
      return cctz::civil_second(time.year(), time.month(), time.day(), hour, minute, second);
    };
    if (!names_year(*this, time.year())) {
      time = leave<cctz::civil_year>(time, direction);
    } else if (!months[time.month()]) {
      time = leave<cctz::civil_month>(time, direction);
    } else if (!names_day(*this, cctz::civil_day(time))) {
      time = leave<cctz::civil_day>(time, direction);
    } else if (!hours[time.hour()]) {
      const auto hour = nearest_named(hours, time.hour(), direction);
      time = hour ? at(*hour, edge, edge) : leave<cctz::civil_day>(time, direction);
    } else if (!minutes[time.minute()]) {
      const auto minute = nearest_named(minutes, time.minute(), direction);
      time = minute ? at(time.hour(), *minute, edge) : leave<cctz::civil_hour>(time, direction);
    } else if (!seconds[time.second()]) {
      const auto second = nearest_named(seconds, time.second(), direction);
      time = second ? at(time.hour(), time.minute(), *second) : leave<cctz::civil_minute>(time, direction);
    } else {
      return time;
    }
  }
  return std::nullopt;
}

}  // namespace etesian
