#pragma once

#include <optional>

#include "base/instant.hpp"
#include "timetable/cron.hpp"

namespace etesian {

/// The instants at which a cron expression fires in a time zone.
///
/// They are one fixed set, whichever way it is searched, so no change of the clocks can make a schedule go backwards.
/// An expression that names every hour fires whenever the clocks show a time that it names. Any other fires once for
/// each such time: as much later as the clocks jumped if they skip it, and the second time if they show it twice.
class CronTicks {
 public:
  CronTicks(const Cron& cron, TimeZone zone) : cron_(cron), zone_(zone) {}

  [[nodiscard]] std::optional<Instant> at_or_after(Instant at) const;
  [[nodiscard]] std::optional<Instant> at_or_before(Instant at) const;
  [[nodiscard]] std::optional<Instant> after(Instant at) const { return at_or_after(at + Duration(1)); }
  [[nodiscard]] std::optional<Instant> before(Instant at) const { return at_or_before(at - Duration(1)); }

 private:
  [[nodiscard]] std::optional<Instant> nearest(std::chrono::sys_seconds from, Direction direction) const;

  Cron cron_;
  TimeZone zone_;
};

}  // namespace etesian
