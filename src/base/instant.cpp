#include "base/instant.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

namespace etesian {

using namespace std::chrono_literals;

Instant clock_now() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

Duration from_seconds(double seconds) {
  // timedelta.max, which people use for "never", would overflow when added to an instant.
  constexpr double ten_thousand_years = 3.2e11;
  return Duration(std::llround(std::clamp(seconds, -ten_thousand_years, ten_thousand_years) * 1e6));
}

double to_seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

Result<TimeZone> find_time_zone(std::string_view name) {
  if (lower(name) == "utc") return cctz::utc_time_zone();
  if (name.starts_with('+') || name.starts_with('-')) {
    cctz::time_point<cctz::seconds> epoch;
    if (cctz::parse("%E*z", std::string(name), cctz::utc_time_zone(), &epoch)) {
      return cctz::fixed_time_zone(-epoch.time_since_epoch());
    }
  }
  // cctz would open a name that looks like a path.
  const bool is_name = !name.empty() && name[0] != '/' && name.find_first_of(".:") == std::string_view::npos;
  if (TimeZone zone; is_name && name != "localtime" && cctz::load_time_zone(std::string(name), &zone)) return zone;
  return Diagnostic{.cause = fmt::format("'{}' is not a time zone", name),
                    .fix = "use a name from the tz database, such as Europe/Athens or UTC"};
}

std::string to_iso(Instant instant, const TimeZone& zone) {
  const bool whole = instant.time_since_epoch() % 1s == 0s;
  return cctz::format(whole ? "%E4Y-%m-%dT%H:%M:%S%Ez" : "%E4Y-%m-%dT%H:%M:%E6S%Ez", instant, zone);
}

Result<Instant> parse_instant(std::string_view text, const TimeZone& zone) {
  std::string input(trim(text));
  const auto digits_at = [&](size_t at, size_t count) {
    return std::min(input.find_first_not_of("0123456789", at), input.size()) == at + count;
  };
  // Put back the separators of the basic form, 20240305T063000.
  if (digits_at(0, 8)) input.insert(6, "-").insert(4, "-");
  if (input.size() > 10 && digits_at(11, 6)) input.insert(15, ":").insert(13, ":");
  if (input.size() > 10 && digits_at(11, 4)) input.insert(13, ":");
  if (digits_at(0, 4)) {
    std::ranges::replace(input, '/', '-');
    for (const char* time : {"T%H:%M:%E*S", " %H:%M:%E*S", "T%H:%M", " %H:%M", "T%H", ""}) {
      for (const char* offset : {"", " %Ez"}) {
        if (*time == '\0' && *offset != '\0') continue;
        if (Instant at; cctz::parse(fmt::format("%Y-%m-%d{}{}", time, offset), input, zone, &at)) return at;
      }
    }
  }
  return Diagnostic{.cause = fmt::format("'{}' is not a date", text),
                    .fix = "write the year first, as in 2024-03-05 or 2024-03-05T06:30:00+00:00"};
}

std::string describe(Duration duration) {
  const auto pair = [&](auto big, const char* big_name, auto small, const char* small_name) {
    const auto rest = duration % big / small;
    return fmt::format("{} {}", duration / big, big_name) + (rest ? fmt::format(" {} {}", rest, small_name) : "");
  };
  if (duration < 1s) return fmt::format("{} ms", duration / 1ms);
  if (duration < 1min) return fmt::format("{:.3g} s", std::floor(to_seconds(duration) * 10) / 10);
  if (duration < 1h) return pair(1min, "min", 1s, "s");
  if (duration < 24h) return pair(1h, "h", 1min, "min");
  return pair(24h, "d", 1h, "h");
}

std::string print_timedelta(Duration length) {
  const auto days = std::chrono::floor<std::chrono::days>(length);
  const Duration time = length - days;
  std::string text = fmt::format("{}:{:02}:{:02}", time / 1h, time % 1h / 1min, time % 1min / 1s);
  if (time % 1s != 0s) text += fmt::format(".{:06}", time % 1s / 1us);
  if (days.count() == 0) return text;
  return fmt::format("{} day{}, {}", days.count(), std::abs(days.count()) == 1 ? "" : "s", text);
}

}  // namespace etesian
