#pragma once

#include <variant>

#include "timetable/delta.hpp"
#include "timetable/ticks.hpp"
#include "timetable/timetable.hpp"

namespace etesian {

using SharedTimetable = std::shared_ptr<const Timetable>;

/// Whether a new DAG with no start date gets a run for the tick that it has just missed: always (true); if the tick is
/// no older than a Duration; or (false) if it is no older than a tenth of the period, or five minutes if that is more.
using RunImmediately = std::variant<bool, Duration>;

/// A run starts when the period that it covers ends.
[[nodiscard]] SharedTimetable cron_interval_timetable(const CronTicks& ticks, std::string summary);
[[nodiscard]] SharedTimetable delta_interval_timetable(Delta period);

/// A run starts at each tick of any of the expressions, and covers the `interval` before it.
[[nodiscard]] SharedTimetable cron_trigger_timetable(std::vector<CronTicks> ticks, std::string summary, Delta interval,
                                                     RunImmediately run_immediately);
[[nodiscard]] SharedTimetable delta_trigger_timetable(Delta period, Delta interval);
/// The runs of `plain`, which fires at `ticks`, each with a partition.
[[nodiscard]] SharedTimetable cron_partition_timetable(SharedTimetable plain, const CronTicks& ticks, TimeZone zone,
                                                       const Partitioning& rules);

[[nodiscard]] SharedTimetable null_timetable();
[[nodiscard]] SharedTimetable once_timetable();
[[nodiscard]] SharedTimetable continuous_timetable();
[[nodiscard]] SharedTimetable events_timetable(std::vector<Instant> dates, bool restrict_to_events);
[[nodiscard]] SharedTimetable opaque_timetable(std::string summary, bool is_periodic);

/// Whether `at` is past the restriction's end, or past the year 9999, where Python's dates end.
[[nodiscard]] inline bool is_too_late(Instant at, const Restriction& restriction = {}) {
  constexpr Instant end_of_calendar = std::chrono::sys_days(std::chrono::year(10'000) / 1 / 1);
  return at >= end_of_calendar || (restriction.latest && at > *restriction.latest);
}

}  // namespace etesian
