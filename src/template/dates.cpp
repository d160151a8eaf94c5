#include "template/dates.hpp"

#include <algorithm>
#include <cmath>

#include "template/calendar.hpp"
#include "template/date_formats.hpp"

namespace etesian::templates {
namespace {

using namespace std::chrono_literals;

constexpr std::array<std::string_view, 7> date_field_names = {"year",   "month",  "day",        "hour",
                                                              "minute", "second", "microsecond"};

size_t date_field_index(std::string_view name) {
  return static_cast<size_t>(std::ranges::find(date_field_names, name) - date_field_names.begin());
}

/// The fields that the arguments give, and `fields` for the rest.
WallTime with_given_fields(DateFields fields, const Arguments& arguments) {
  decline_unless(arguments.positional.size() <= fields.size());
  std::ranges::transform(arguments.positional, fields.begin(), [](const Value& field) { return field.as<Integer>(); });
  for (const auto& [name, field] : arguments.keywords) {
    const size_t index = date_field_index(name);
    decline_unless(index >= arguments.positional.size() && index < fields.size());
    fields[index] = field.as<Integer>();
  }
  return from_fields(fields);
}

/// Exact while a float can hold the microseconds, as Python's division of two ints is.
double in_seconds(Duration length) { return to_real(Integer{length.count()}) / 1e6; }

/// With years, months, weeks or days, pendulum moves the wall clock; with only shorter units, the instant.
DateTime pendulum_add(const DateTime& date, const Arguments& arguments, int sign) {
  const auto amounts = arguments.bind({{"years", 0},
                                       {"months", 0},
                                       {"weeks", 0},
                                       {"days", 0},
                                       {"hours", 0},
                                       {"minutes", 0},
                                       {"seconds", 0},
                                       {"microseconds", 0}});
  const auto span = [&](size_t index, Duration unit) { return times(amounts[index].as<Integer>(), unit * sign); };
  const Duration short_units = span(4, 1h) + span(5, 1min) + span(6, 1s) + span(7, 1us);
  if (std::none_of(amounts.begin(), amounts.begin() + 4, is_true)) {
    for (size_t index = 0; index < 4; ++index) decline_unless(amounts[index].is<Integer>());
    return shifted(date, short_units);
  }
  const auto months = (span(0, std::chrono::years(1)) + span(1, std::chrono::months(1))) / std::chrono::months(1);
  DateFields fields = fields_of(wall_time(date));
  const cctz::civil_month month = cctz::civil_month(fields[0], fields[1]) + months;
  fields[0] = month.year();
  fields[1] = month.month();
  fields[2] = std::min<Integer>(fields[2], days_in_month(month));
  const Duration rest = span(2, std::chrono::weeks(1)) + span(3, 24h) + short_units;
  return at_wall_time(date, wall_time(shifted(naive_date(from_fields(fields)), rest)));
}

DateTime edge_of(DateTime date, std::string_view unit, bool end) {
  if (unit == "week") {
    // pendulum steps from midnight to midnight, so each one on the way must exist.
    const int step = end ? 1 : -1;
    for (cctz::civil_day day(wall_time(date).clock);; day += step) {
      date = at_wall_time(date, {day});
      if (weekday_of(day) == (end ? 6 : 0)) return edge_of(date, "day", end);
    }
  }
  const size_t kept = date_field_index(unit) + 1;
  decline_unless(kept < date_field_names.size());
  DateFields fields = fields_of(wall_time(date));
  const int last_day = unit == "year" ? 31 : days_in_month(cctz::civil_month(fields[0], fields[1]));
  const DateFields edge = end ? DateFields{0, 12, last_day, 23, 59, 59, 999'999} : DateFields{0, 1, 1, 0, 0, 0, 0};
  std::copy(edge.begin() + kept, edge.end(), fields.begin() + kept);
  return at_wall_time(date, from_fields(fields));
}

DateTime in_zone(DateTime date, const Value& zone) {
  date.zone = zone.is<TimeZone>() ? zone.as<TimeZone>() : zone_named(zone.as<std::string>());
  // Python and cctz extend a zone's rules differently at the far ends of time.
  const cctz::year_t year = wall_time(date).clock.year();
  decline_unless(year >= 1970 && year < 2200);
  return date;
}

Value call_pendulum_method(const DateTime& date, std::string_view name, const Arguments& arguments) {
  if (name == "add" || name == "subtract") return pendulum_add(date, arguments, name == "add" ? 1 : -1);
  if (name == "in_timezone" || name == "in_tz") return in_zone(date, arguments.bind({{"tz"}})[0]);
  if (name == "astimezone") return in_zone(date, arguments.bind({{"tz"}})[0].as<TimeZone>());
  if (name == "format") return pendulum_format(date, arguments.bind({{"fmt"}})[0].as<std::string>());
  if (name == "set") return at_wall_time(date, with_given_fields(fields_of(wall_time(date)), arguments));
  if (name == "start_of" || name == "end_of") {
    return edge_of(date, arguments.bind({{"unit"}})[0].as<std::string>(), name == "end_of");
  }
  if (name == "at") {
    const auto time = arguments.bind({{"hour"}, {"minute", 0}, {"second", 0}, {"microsecond", 0}});
    DateFields fields = fields_of(wall_time(date));
    std::ranges::transform(time, fields.begin() + 3, [](const Value& field) { return field.as<Integer>(); });
    return at_wall_time(date, from_fields(fields));
  }
  arguments.expect_none();
  if (name == "to_date_string") return python_strftime(date, "%F");
  if (name == "to_time_string") return python_strftime(date, "%T");
  if (name == "to_datetime_string") return python_strftime(date, "%F %T");
  decline_unless(name == "to_iso8601_string");
  std::string text = iso_format(date);
  return date.zone == cctz::utc_time_zone() ? text.replace(text.rfind('+'), std::string::npos, "Z") : text;
}

Value call_datetime_method(const DateTime& date, std::string_view name, const Arguments& arguments) {
  const WallTime wall = wall_time(date);
  if (name == "strftime") return python_strftime(date, arguments.only().as<std::string>());
  if (name == "replace") return at_wall_time(date, with_given_fields(fields_of(wall), arguments));
  if (!is_one_of(name, {"isoformat", "date", "weekday", "isoweekday", "timestamp"})) {
    decline_unless(date.kind == DateTime::Kind::Pendulum);
    return call_pendulum_method(date, name, arguments);
  }
  arguments.expect_none();
  if (name == "isoformat") return iso_format(date);
  if (name == "date") return Date{cctz::civil_day(wall.clock)};
  if (name != "timestamp") return weekday_of(cctz::civil_day(wall.clock)) + (name == "isoweekday" ? 1 : 0);
  // A naive date would be read in the machine's zone.
  decline_unless(date.kind != DateTime::Kind::Naive);
  return in_seconds(date.instant.time_since_epoch());
}

Value datetime_attribute(const DateTime& date, std::string_view name) {
  const WallTime wall = wall_time(date);
  if (const size_t index = date_field_index(name); index < date_field_names.size()) return fields_of(wall)[index];
  decline_unless(date.kind == DateTime::Kind::Pendulum);
  if (name == "int_timestamp") return Integer{std::chrono::floor<cctz::seconds>(date.instant).time_since_epoch() / 1s};
  if (name == "day_of_year") return cctz::get_yearday(cctz::civil_day(wall.clock));
  if (name == "days_in_month") return days_in_month(cctz::civil_month(wall.clock));
  if (name == "quarter") return (wall.clock.month() + 2) / 3;
  decline_unless(name == "week_of_year");
  return std::stoi(python_strftime(date, "%V"));
}

/// A float is taken only if it is a whole number of eighths, so that no rounding has to be modelled.
Duration timedelta_part(const Value& amount, Duration unit) {
  if (amount.is<Integer>()) return times(amount.as<Integer>(), unit);
  const double eighths = amount.as<double>() * 8;
  decline_unless(unit >= 1s && std::abs(eighths) < 1e12 && eighths == std::floor(eighths));
  return times(static_cast<Integer>(eighths), unit / 8);
}

}  // namespace

bool is_temporal(const Value& value) {
  return value.is<DateTime>() || value.is<Date>() || value.is<TimeDelta>() || value.is<Period>();
}

Value temporal_attribute(const Value& value, std::string_view name) {
  if (const auto* date = value.get_if<DateTime>()) return datetime_attribute(*date, name);
  if (const auto* date = value.get_if<Date>()) {
    decline_unless(is_one_of(name, {"year", "month", "day"}));
    return datetime_attribute(naive_date({date->day}), name);
  }
  const Duration length = value.as<TimeDelta>().length;
  const auto days = std::chrono::floor<std::chrono::days>(length);
  decline_unless(name == "days" || name == "seconds");
  return Integer{name == "days" ? days.count() : (length - days) / 1s};
}

Value call_temporal_method(const Value& value, std::string_view name, const Arguments& arguments) {
  if (const auto* date = value.get_if<DateTime>()) return call_datetime_method(*date, name, arguments);
  if (const auto* date = value.get_if<Date>(); date != nullptr && name != "isoformat") {
    decline_unless(is_one_of(name, {"strftime", "weekday", "isoweekday"}));
    return call_datetime_method(naive_date({date->day}), name, arguments);
  }
  arguments.expect_none();
  if (const auto* date = value.get_if<Date>()) return iso_format(*date);
  decline_unless(name == "total_seconds");
  return in_seconds(value.is<Period>() ? value.as<Period>().length : value.as<TimeDelta>().length);
}

bool is_date_stamp(std::string_view name) {
  return is_one_of(name, {"ds", "ds_nodash", "ts", "ts_nodash", "ts_nodash_with_tz"});
}

std::string date_stamp(const DateTime& date, std::string_view name) {
  std::string text = iso_format(date);
  if (name.starts_with("ds")) text.resize(std::string_view("YYYY-MM-DD").size());
  if (name == "ts_nodash") text.resize(std::string_view("YYYY-MM-DDTHH:MM:SS").size());
  // This takes the sign off a negative offset too, as Airflow does.
  if (name != "ds" && name != "ts") std::erase_if(text, [](char letter) { return letter == '-' || letter == ':'; });
  return text;
}

DateTime construct_datetime(const Arguments& arguments) {
  // The first three are required, and zero is out of range for them.
  return naive_date(with_given_fields({}, arguments));
}

TimeDelta construct_timedelta(const Arguments& arguments) {
  const auto amounts = arguments.bind({{"days", 0},
                                       {"seconds", 0},
                                       {"microseconds", 0},
                                       {"milliseconds", 0},
                                       {"minutes", 0},
                                       {"hours", 0},
                                       {"weeks", 0}});
  constexpr std::array<Duration, 7> units = {24h, 1s, 1us, 1ms, 1min, 1h, 168h};
  Duration length{};
  for (size_t i = 0; i < units.size(); ++i) length += timedelta_part(amounts[i], units[i]);
  return {times(1, length)};
}

}  // namespace etesian::templates
