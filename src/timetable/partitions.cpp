#include "timetable/partitions.hpp"

#include <cstdlib>

#include "timetable/kinds.hpp"

namespace etesian {
namespace {

/// A cron trigger timetable whose runs have a key in place of a logical date.
class CronPartitions final : public Timetable {
 public:
  CronPartitions(SharedTimetable plain, const CronTicks& ticks, TimeZone zone, const Partitioning& rules)
      : plain_(std::move(plain)),
        ticks_(ticks),
        zone_(zone),
        key_format_(rules.key_format.value()),
        run_offset_(rules.run_offset) {}

  std::optional<ScheduledRun> next(std::optional<Interval> last, const Restriction& restriction,
                                   Instant now) const override {
    std::optional<ScheduledRun> run = plain_->next(last, restriction, now);
    std::optional<Instant> date = run ? std::optional(run->run_after) : std::nullopt;
    for (int steps = std::abs(run_offset_); date && steps > 0; --steps) {
      date = run_offset_ > 0 ? ticks_.after(*date) : ticks_.before(*date);
    }
    if (!date) return std::nullopt;
    run->partition = partition_at(*date);
    return run;
  }

  std::optional<Partition> partition_at(Instant tick) const override {
    return Partition{cctz::format(key_format_, tick, zone_), tick};
  }
  Interval manual_interval(Instant at) const override { return plain_->manual_interval(at); }
  std::optional<Instant> previous_logical_date(Instant) const override { return std::nullopt; }
  std::string summary() const override { return plain_->summary(); }
  bool is_periodic() const override { return true; }

 private:
  SharedTimetable plain_;
  CronTicks ticks_;
  TimeZone zone_;
  std::string key_format_;
  int run_offset_;
};

}  // namespace

SharedTimetable cron_partition_timetable(SharedTimetable plain, const CronTicks& ticks, TimeZone zone,
                                         const Partitioning& rules) {
  if (std::abs(rules.run_offset) > 10'000) throw Failure("run_offset can be at most 10000 ticks either way");
  return std::make_shared<CronPartitions>(std::move(plain), ticks, zone, rules);
}

}  // namespace etesian
