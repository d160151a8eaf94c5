#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <sstream>

#include "base/text.hpp"
#include "timetable/cron.hpp"

namespace etesian {
namespace {

using Preset = std::pair<std::string_view, std::string_view>;
constexpr Preset presets[] = {{"@hourly", "0 * * * *"},  {"@daily", "0 0 * * *"},       {"@weekly", "0 0 * * 0"},
                              {"@monthly", "0 0 1 * *"}, {"@quarterly", "0 0 1 */3 *"}, {"@yearly", "0 0 1 1 *"}};
/// Airflow leaves these to croniter, so its summaries show them as they were written.
constexpr Preset preset_synonyms[] = {{"@annually", "@yearly"}, {"@midnight", "@daily"}};

constexpr std::string_view month_names[] = {"jan", "feb", "mar", "apr", "may", "jun",
                                            "jul", "aug", "sep", "oct", "nov", "dec"};
constexpr std::string_view weekday_names[] = {"sun", "mon", "tue", "wed", "thu", "fri", "sat"};

struct Field {
  std::string_view name;
  int low;
  int high;
  std::string_view advice;
  std::span<const std::string_view> value_names;

  [[nodiscard]] int size() const { return high - low + 1; }
};

constexpr Field minute_field{"minute", 0, 59, "0 to 59"};
constexpr Field hour_field{"hour", 0, 23, "0 to 23"};
constexpr Field day_field{"day of the month", 1, 31,
                          "1 to 31, L for the last, or 15W for the weekday nearest the 15th"};
constexpr Field month_field{"month", 1, 12, "1 to 12 or JAN to DEC", month_names};
constexpr Field weekday_field{"day of the week", 0, 6,
                              "0 to 7 or SUN to SAT, 5#2 for the second Friday, or L5 for the last", weekday_names};
constexpr Field second_field{"second", 0, 59, "0 to 59 (seconds are the sixth field, not the first)"};
constexpr Field year_field{"year", Cron::first_year, Cron::last_year, "1970 to 2099"};

std::string_view look_up(std::span<const Preset> table, std::string_view name) {
  const auto found = std::ranges::find(table, name, &Preset::first);
  return found == table.end() ? name : found->second;
}

std::optional<long long> parse_digits(std::string_view text) {
  return text.find_first_not_of("0123456789") == std::string_view::npos ? parse_integer(text) : std::nullopt;
}

[[noreturn]] void refuse_item(const Field& field, std::string cause) {
  throw Failure(std::move(cause), fmt::format("for the {}, use {}", field.name, field.advice));
}

int read_value(const Field& field, std::string_view text) {
  if (const auto name = std::ranges::find(field.value_names, text); name != field.value_names.end()) {
    return field.low + static_cast<int>(name - field.value_names.begin());
  }
  if (text.empty()) refuse_item(field, fmt::format("a value is missing in the {}", field.name));
  if (text == "h" || text == "r" || text.starts_with("h(") || text.starts_with("r(")) {
    refuse_item(field, "hashed (H) and random (R) values are not supported");
  }
  const auto number = parse_digits(text);
  if (&field == &weekday_field && number == 7) return 0;
  if (!number || *number < field.low || *number > field.high) {
    refuse_item(field, fmt::format("'{}' is not a valid {}", text, field.name));
  }
  return static_cast<int>(*number);
}

/// One item of a list: `*`, `5` or `1-5`, each with or without a `/step`.
std::vector<int> read_item(const Field& field, std::string_view item) {
  const size_t slash = item.find('/');
  const bool has_step = slash != std::string_view::npos;
  const std::string_view range = item.substr(0, slash);
  const long long step = has_step ? parse_digits(item.substr(slash + 1)).value_or(0) : 1;
  if (step == 0) throw Failure(fmt::format("the step of '{}' is not a whole number above 0", item));

  int first = field.low;
  int last = field.high;
  if (const size_t dash = range.find('-'); dash != std::string_view::npos) {
    const std::string_view end = range.substr(dash + 1);
    const bool to_last_day = &field == &day_field && end == "l";
    first = read_value(field, range.substr(0, dash));
    if (!to_last_day) last = read_value(field, end);
    if (&field == &year_field) {
      if (first > last) throw Failure(fmt::format("the years '{}' run backwards", range));
    } else if (first == last && !to_last_day) {
      // As in croniter, SUN-SUN goes all the way round, and so does 5-5.
      first = field.low;
      last = field.high;
    }
  } else if (range != "*") {
    first = read_value(field, range);
    if (!has_step) last = first;
  }

  std::vector<int> values;
  const int length = (last - first + field.size()) % field.size();
  const int stride = static_cast<int>(std::min<long long>(step, field.size()));
  for (int at = 0; at <= length; at += stride) values.push_back(field.low + (first - field.low + at) % field.size());
  return values;
}

template <size_t Size>
void read_list(const Field& field, std::string_view text, std::bitset<Size>& into, int origin = 0) {
  into.reset();
  for (const auto& item : split(text, ',')) {
    for (const int value : read_item(field, item)) into.set(value - origin);
  }
}

void read_days(std::string_view text, Cron& cron) {
  const auto items = split(text, ',');
  for (const std::string_view item : items) {
    if (item == "l") {
      cron.last_day = true;
    } else if (item.starts_with('w') || item.ends_with('w')) {
      const auto day = item.starts_with('w') ? item.substr(1) : item.substr(0, item.size() - 1);
      if (items.size() > 1 || !parse_digits(day)) refuse_item(day_field, "W goes with a single day of the month");
      cron.weekday_nearest_to = read_value(day_field, day);
    } else {
      for (const int day : read_item(day_field, item)) cron.days.set(day);
    }
  }
}

/// True if every weekday is named plainly.
bool read_weekdays(std::string_view text, Cron& cron) {
  std::bitset<7> plain;
  bool has_nth = false;
  for (const std::string_view item : split(text, ',')) {
    if (const size_t hash = item.find('#'); hash != std::string_view::npos) {
      const long long week = parse_digits(item.substr(hash + 1)).value_or(0);
      if (week < 1 || week > 5) refuse_item(weekday_field, fmt::format("the week of '{}' is not 1 to 5", item));
      for (const int day : read_item(weekday_field, item.substr(0, hash))) cron.nth_weekdays[day].set(week);
      has_nth = true;
    } else if (item.starts_with('l') && parse_digits(item.substr(1))) {
      cron.nth_weekdays[read_value(weekday_field, item.substr(1))].set(Cron::last_week);
      has_nth = true;
    } else {
      for (const int day : read_item(weekday_field, item)) {
        plain.set(day);
        cron.nth_weekdays[day].set();
      }
    }
  }
  if (has_nth && plain.any()) {
    throw Failure("plain days of the week cannot be mixed with # or L",
                  "give each its own expression in a MultipleCronTriggerTimetable");
  }
  return plain.all();
}

bool is_wildcard(std::string_view text) { return std::ranges::count(split(text, ','), "*") > 0; }

/// The two day fields are alternatives, unless one of them is a wildcard: then the other alone decides.
void read_day_fields(std::string_view days, std::string_view weekdays, Cron& cron) {
  if (days == "?") days = "*";
  if (weekdays == "?") weekdays = "*";
  read_days(days, cron);
  const bool every_weekday = read_weekdays(weekdays, cron);
  // Versions of croniter disagree about what this means.
  if (cron.weekday_nearest_to && !is_wildcard(weekdays)) {
    throw Failure("W cannot be combined with a day of the week", "put * for the day of the week");
  }
  if (is_wildcard(days) && !every_weekday) {
    cron.days.reset();
    cron.last_day = false;
  } else if (is_wildcard(weekdays)) {
    cron.nth_weekdays = {};
  }
}

std::vector<std::string> split_fields(std::string_view text) {
  std::vector<std::string> fields;
  std::istringstream stream{std::string(text)};
  for (std::string field; stream >> field;) fields.push_back(field);
  return fields;
}

[[noreturn]] void refuse_preset(std::string_view name) {
  std::vector<std::string> known = {"@once", "@continuous"};
  for (const auto& preset : presets) known.emplace_back(preset.first);
  const std::string nearest =
      lower(name) == "none" ? "for no schedule, write None without quotes" : suggest(name, known);
  throw Failure("it is neither a preset nor a cron expression",
                nearest.empty() ? fmt::format("use five cron fields, or one of {}", fmt::join(known, ", ")) : nearest);
}

Cron read_cron(std::string_view expression) {
  if (std::ranges::any_of(expression, [](unsigned char byte) { return byte > 127; })) {
    throw Failure("it has a character that is not ASCII, perhaps a full-width or no-break space", "type it again");
  }
  const std::string text = lower(trim(expression));
  const auto fields = split_fields(look_up(presets, look_up(preset_synonyms, text)));
  if (fields.size() == 1 || (!fields.empty() && fields[0].starts_with('@'))) refuse_preset(text);
  if (fields.size() < 5 || fields.size() > 7) {
    throw Failure(fmt::format("it has {}", counted(std::ssize(fields), "field")),
                  "give minute, hour, day of the month, month and day of the week; second and year may follow");
  }
  Cron cron;
  read_list(minute_field, fields[0], cron.minutes);
  read_list(hour_field, fields[1], cron.hours);
  read_list(month_field, fields[3], cron.months);
  read_day_fields(fields[2], fields[4], cron);
  if (fields.size() > 5) read_list(second_field, fields[5], cron.seconds);
  if (fields.size() > 6 && fields[6] != "*") read_list(year_field, fields[6], cron.years.emplace(), Cron::first_year);
  return cron;
}

}  // namespace

std::string_view expand_preset(std::string_view expression) { return look_up(presets, expression); }

Result<Cron> parse_cron(std::string_view expression) {
  try {
    return read_cron(expression);
  } catch (const Failure& failure) {
    Diagnostic error = failure.diagnostic();
    error.cause = fmt::format("the schedule '{}' is not valid: {}", expression, error.cause);
    return error;
  }
}

}  // namespace etesian
