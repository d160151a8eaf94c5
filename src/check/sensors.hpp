#pragma once

#include "check/project.hpp"

namespace etesian::check {

/// A sensor whose DAG is known, as is the logical date that it looks for.
struct KnownWait {
  const Subject& own;
  const Task& task;
  const ExternalRef& ref;
  const Subject& target;
  Duration delta;
  /// Something other than its schedule starts runs of the target, which may then have any logical date.
  bool target_is_triggered = false;
};

[[nodiscard]] std::vector<KnownWait> known_waits(const Project& project);

/// Whether the checks can work out the DAG's logical dates: true for cron, say, and false for a custom timetable.
[[nodiscard]] bool has_known_dates(const Subject& subject);

/// The first logical date on which the task runs, if anything bounds it.
[[nodiscard]] std::optional<Instant> start_of(const Dag& dag, const Task& task);

/// "'0 6 * * *' in Asia/Tokyo", "every 1 day, 0:00:00".
[[nodiscard]] std::string schedule_of(const Subject& subject);

}  // namespace etesian::check
