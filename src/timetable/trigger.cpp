#include <algorithm>

#include "timetable/kinds.hpp"

namespace etesian {
namespace {

class TriggerTimetable : public Timetable {
 public:
  explicit TriggerTimetable(Delta interval) : interval_(interval) {}

  std::optional<ScheduledRun> next(std::optional<Interval> last, const Restriction& restriction,
                                   Instant now) const final {
    auto fire = next_fire(last ? std::optional(last->end) : std::nullopt, restriction, now);
    // A logical date is never used twice, which could happen if the interval has grown, or is counted in months.
    while (fire && last && *fire - interval_ <= last->start) {
      fire = next_fire(std::max(*fire, last->start + interval_ - Duration(1)), restriction, now);
    }
    if (!fire) return std::nullopt;
    return ScheduledRun{{*fire - interval_, *fire}, *fire};
  }

  Interval manual_interval(Instant at) const final { return {at - interval_, at}; }
  std::optional<Instant> previous_logical_date(Instant) const final { return std::nullopt; }
  bool is_periodic() const final { return true; }

 private:
  /// Later than `last_fire`, and within the restriction.
  virtual std::optional<Instant> next_fire(std::optional<Instant> last_fire, const Restriction& restriction,
                                           Instant now) const = 0;

  Delta interval_;
};

class CronTrigger final : public TriggerTimetable {
 public:
  CronTrigger(std::vector<CronTicks> ticks, std::string summary, Delta interval, RunImmediately run_immediately)
      : TriggerTimetable(interval),
        ticks_(std::move(ticks)),
        summary_(std::move(summary)),
        run_immediately_(run_immediately) {}

  std::string summary() const override { return summary_; }

 private:
  std::optional<Instant> next_fire(std::optional<Instant> last_fire, const Restriction& restriction,
                                   Instant now) const override {
    std::optional<Instant> earliest;
    std::optional<Instant> latest_missed;
    for (const CronTicks& ticks : ticks_) {
      const auto fire = next_of(ticks, last_fire, restriction, now);
      if (!fire || is_too_late(*fire, restriction)) continue;
      if (!earliest || fire < earliest) earliest = fire;
      if (!restriction.catchup && fire <= now) latest_missed = std::max(latest_missed, fire);
    }
    return latest_missed ? latest_missed : earliest;
  }

  std::optional<Instant> next_of(const CronTicks& ticks, std::optional<Instant> last_fire,
                                 const Restriction& restriction, Instant now) const {
    if (!last_fire && !restriction.earliest) return first_without_start_date(ticks, now);
    std::optional<Instant> from = restriction.earliest;
    if (last_fire) from = std::max(from, {*last_fire + Duration(1)});
    if (!restriction.catchup) from = std::max(from, ticks.at_or_before(now));
    return ticks.at_or_after(*from);
  }

  std::optional<Instant> first_without_start_date(const CronTicks& ticks, Instant now) const {
    const auto missed = ticks.at_or_before(now);
    const auto coming = ticks.at_or_after(now);
    if (!missed) return coming;
    if (run_immediately_ == RunImmediately(true)) return missed;
    const Duration usual_grace = std::max<Duration>((coming.value_or(*missed) - *missed) / 10, std::chrono::minutes(5));
    const auto* given_grace = std::get_if<Duration>(&run_immediately_);
    return now - *missed <= (given_grace ? *given_grace : usual_grace) ? missed : coming;
  }

  std::vector<CronTicks> ticks_;
  std::string summary_;
  RunImmediately run_immediately_;
};

class DeltaTrigger final : public TriggerTimetable {
 public:
  DeltaTrigger(Delta period, Delta interval) : TriggerTimetable(interval), period_(period) {}

  std::string summary() const override { return to_string(period_); }

 private:
  std::optional<Instant> next_fire(std::optional<Instant> last_fire, const Restriction& restriction,
                                   Instant now) const override {
    std::optional<Instant> fire = restriction.earliest;
    if (last_fire) fire = std::max(fire, {*last_fire + period_});
    if (!restriction.catchup || !fire) fire = std::max(fire, {now});
    return is_too_late(*fire, restriction) ? std::nullopt : fire;
  }

  Delta period_;
};

}  // namespace

SharedTimetable cron_trigger_timetable(std::vector<CronTicks> ticks, std::string summary, Delta interval,
                                       RunImmediately run_immediately) {
  return std::make_shared<CronTrigger>(std::move(ticks), std::move(summary), interval, run_immediately);
}

SharedTimetable delta_trigger_timetable(Delta period, Delta interval) {
  return std::make_shared<DeltaTrigger>(period, interval);
}

}  // namespace etesian
