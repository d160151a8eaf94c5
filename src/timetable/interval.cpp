#include <algorithm>

#include "timetable/kinds.hpp"

namespace etesian {
namespace {

std::optional<ScheduledRun> run_covering(Instant start, std::optional<Instant> end, const Restriction& restriction) {
  if (!end || is_too_late(start, restriction) || is_too_late(*end)) return std::nullopt;
  return ScheduledRun{{start, *end}, *end};
}

class CronInterval final : public Timetable {
 public:
  CronInterval(const CronTicks& ticks, std::string summary) : ticks_(ticks), summary_(std::move(summary)) {}

  std::optional<ScheduledRun> next(std::optional<Interval> last, const Restriction& restriction,
                                   Instant now) const override {
    std::optional<Instant> start;
    if (restriction.earliest && !(start = ticks_.at_or_after(*restriction.earliest))) return std::nullopt;
    if (!restriction.catchup) start = std::max(start, start_without_catchup(now));
    if (last) start = std::max(start, start_after(*last));
    if (!start || (last && *start <= last->start)) return std::nullopt;
    return run_covering(*start, ticks_.after(*start), restriction);
  }

  Interval manual_interval(Instant at) const override {
    const Instant end = ticks_.at_or_before(at).value_or(at);
    return {ticks_.before(end).value_or(end), end};
  }

  std::optional<Instant> previous_logical_date(Instant logical_date) const override {
    return ticks_.before(logical_date);
  }

  std::string summary() const override { return summary_; }
  bool is_periodic() const override { return true; }

 private:
  /// The start of the latest period that is over, or else of the first.
  std::optional<Instant> start_without_catchup(Instant now) const {
    const auto end = ticks_.at_or_before(now);
    return end ? ticks_.before(*end).value_or(*end) : ticks_.after(now);
  }

  std::optional<Instant> start_after(Interval last) const {
    if (const auto aligned = ticks_.at_or_before(last.end); aligned > last.start) return aligned;
    // The schedule was edited, and its current period has had a run. A short run covers what is left of it.
    return last.end > last.start ? last.end : ticks_.after(last.start);
  }

  CronTicks ticks_;
  std::string summary_;
};

class DeltaInterval final : public Timetable {
 public:
  explicit DeltaInterval(Delta period) : period_(period) {}

  std::optional<ScheduledRun> next(std::optional<Interval> last, const Restriction& restriction,
                                   Instant now) const override {
    std::optional<Instant> start = restriction.earliest;
    if (!restriction.catchup) start = std::max(start, {start_without_catchup(last, restriction, now)});
    if (last) start = std::max(start, {last->end > last->start ? last->end : last->start + period_});
    if (!start) return std::nullopt;
    return run_covering(*start, *start + period_, restriction);
  }

  Interval manual_interval(Instant at) const override { return {at - period_, at}; }
  std::optional<Instant> previous_logical_date(Instant logical_date) const override { return logical_date - period_; }
  std::string summary() const override { return to_string(period_); }
  bool is_periodic() const override { return true; }

 private:
  /// The start of the latest period that is over, or else of the first.
  Instant start_without_catchup(std::optional<Interval> last, const Restriction& restriction, Instant now) const {
    // Airflow counts periods of a fixed length from 1970, not from the start date.
    if (period_.months == 0) return now - now.time_since_epoch() % period_.rest - period_;
    // Months differ in length, so only stepping through them keeps the day.
    Instant start = restriction.earliest.value_or(last ? last->end : now - period_);
    for (Instant next = start + period_; next + period_ <= now; next = next + period_) start = next;
    return start;
  }

  Delta period_;
};

}  // namespace

SharedTimetable cron_interval_timetable(const CronTicks& ticks, std::string summary) {
  return std::make_shared<CronInterval>(ticks, std::move(summary));
}

SharedTimetable delta_interval_timetable(Delta period) { return std::make_shared<DeltaInterval>(period); }

}  // namespace etesian
