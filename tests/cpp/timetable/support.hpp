#pragma once

#include <gmock/gmock.h>

#include "timetable/timetable.hpp"

namespace etesian::testing_schedules {

using Times = std::vector<std::string>;

inline Instant at(std::string_view text) { return parse_instant(text).value(); }

/// In UTC, without the seconds if they are zero: "2024-03-05T06:30".
inline std::string brief(Instant instant) {
  std::string text = to_iso(instant);
  text.resize(text.size() - 6);
  return text.ends_with(":00") ? text.substr(0, 16) : text;
}

inline std::string brief(Interval interval) { return brief(interval.start) + "/" + brief(interval.end); }

inline std::shared_ptr<const Timetable> timetable_of(const Json& schedule, std::string_view zone = "UTC") {
  return make_timetable(schedule, find_time_zone(zone).value()).value();
}

inline Json trigger_on(std::string_view cron) { return {{"kind", "cron_trigger"}, {"expressions", {cron}}}; }
inline Json interval_of(std::string_view cron) { return {{"kind", "cron_interval"}, {"expression", cron}}; }

/// The first runs, with the clock standing at `now`.
inline std::vector<ScheduledRun> first_runs(const Timetable& timetable, const Restriction& restriction, Instant now,
                                            size_t count, std::optional<Interval> last = {}) {
  std::vector<ScheduledRun> runs;
  while (runs.size() < count) {
    const auto run = timetable.next(last, restriction, now);
    if (!run) break;
    runs.push_back(*run);
    last = run->interval;
  }
  return runs;
}

inline Times fire_times(const std::vector<ScheduledRun>& runs) {
  Times times;
  for (const auto& run : runs) times.push_back(brief(run.run_after));
  return times;
}

inline Times intervals(const std::vector<ScheduledRun>& runs) {
  Times times;
  for (const auto& run : runs) times.push_back(brief(run.interval));
  return times;
}

}  // namespace etesian::testing_schedules
