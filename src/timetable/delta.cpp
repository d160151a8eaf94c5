#include "timetable/delta.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace etesian {
namespace {

using namespace std::chrono_literals;

std::string print_relativedelta(const Delta& delta) {
  const std::pair<const char*, long long> parts[] = {
      {"years", delta.months / 12},           {"months", delta.months % 12},       {"days", delta.rest / 24h},
      {"hours", delta.rest % 24h / 1h},       {"minutes", delta.rest % 1h / 1min}, {"seconds", delta.rest % 1min / 1s},
      {"microseconds", delta.rest % 1s / 1us}};
  std::vector<std::string> given;
  for (const auto& [name, count] : parts) {
    if (count != 0) given.push_back(fmt::format("{}={:+}", name, count));
  }
  return fmt::format("relativedelta({})", fmt::join(given, ", "));
}

}  // namespace

Duration Delta::rough_length() const { return std::chrono::days(months / 12 * 365 + months % 12 * 30) + rest; }

void from_json(const Json& json, Delta& delta) {
  constexpr double most_months = 10'000 * 12;
  if (!json.is_object()) throw Failure("a delta must be an object, such as {\"seconds\": 60}");
  delta.months = static_cast<int>(std::clamp(member_or<double>(json, "months"), -most_months, most_months));
  delta.rest = from_seconds(member_or<double>(json, "days") * 86'400 + member_or<double>(json, "seconds"));
  delta.relative = member_or<bool>(json, "relative") || delta.months != 0;
}

Instant operator+(Instant at, const Delta& delta) {
  const auto midnight = std::chrono::floor<std::chrono::days>(at);
  const auto date = cctz::civil_day(1970) + midnight.time_since_epoch().count();
  const auto month = cctz::civil_month(date) + delta.months;
  const auto moved = std::min(cctz::civil_day(month) + (date.day() - 1), cctz::civil_day(month + 1) - 1);
  return at + std::chrono::days(moved - date) + delta.rest;
}

Instant operator-(Instant at, const Delta& delta) { return at + Delta{.months = -delta.months, .rest = -delta.rest}; }

std::string to_string(const Delta& delta) {
  return delta.relative ? print_relativedelta(delta) : print_timedelta(delta.rest);
}

}  // namespace etesian
