#include "timetable/ticks.hpp"

#include <algorithm>

namespace etesian {
namespace {

using std::chrono::sys_seconds;

/// The earliest and latest wall-clock times that can stand for an instant. They differ only near a change of the
/// clocks.
std::pair<cctz::civil_second, cctz::civil_second> readings_of(sys_seconds at, const TimeZone& zone) {
  constexpr std::chrono::hours largest_jump{24};
  const auto [low, high] = std::minmax(
      {zone.lookup(at - largest_jump).offset, zone.lookup(at).offset, zone.lookup(at + largest_jump).offset});
  const auto in_utc = cctz::civil_second(1970) + at.time_since_epoch().count();
  return {in_utc + low, in_utc + high};
}

}  // namespace

std::optional<Instant> CronTicks::at_or_after(Instant at) const {
  return nearest(std::chrono::ceil<std::chrono::seconds>(at), Direction::Forward);
}

std::optional<Instant> CronTicks::at_or_before(Instant at) const {
  return nearest(std::chrono::floor<std::chrono::seconds>(at), Direction::Backward);
}

// Near a change of the clocks, wall-clock order is not the order of instants. So this goes through the named times
// from the first that could be the answer, until none can beat the best so far.
std::optional<Instant> CronTicks::nearest(sys_seconds from, Direction direction) const {
  const bool forward = direction == Direction::Forward;
  const auto precedes = [&](auto a, auto b) { return forward ? a < b : b < a; };
  std::optional<sys_seconds> best;
  cctz::civil_second give_up;
  const auto consider = [&](sys_seconds tick) {
    if (precedes(tick, from) || (best && !precedes(tick, *best))) return;
    best = tick;
    const auto [earliest, latest] = readings_of(tick, zone_);
    give_up = forward ? latest : earliest;
  };

  const auto [earliest, latest] = readings_of(from, zone_);
  for (auto wall = forward ? earliest : latest; !best || !precedes(give_up, wall);
       wall += static_cast<int>(direction)) {
    const auto named = cron_.seek(wall, direction);
    if (!named) break;
    wall = *named;
    const auto shown = zone_.lookup(wall);
    if (!cron_.hours.all()) {
      consider(std::max(shown.pre, shown.post));
    } else if (shown.kind != TimeZone::civil_lookup::SKIPPED) {
      consider(shown.pre);
      consider(shown.post);
    }
  }
  return best;
}

}  // namespace etesian
