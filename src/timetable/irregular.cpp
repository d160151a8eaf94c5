#include <algorithm>

#include "timetable/kinds.hpp"

namespace etesian {
namespace {

std::optional<ScheduledRun> run_at(Instant at, const Restriction& restriction) {
  if (is_too_late(at, restriction)) return std::nullopt;
  return ScheduledRun{{at, at}, at};
}

class Irregular : public Timetable {
 public:
  Interval manual_interval(Instant at) const override { return {at, at}; }
  std::optional<Instant> previous_logical_date(Instant) const final { return std::nullopt; }
  bool is_periodic() const override { return false; }
};

class Never final : public Irregular {
 public:
  std::optional<ScheduledRun> next(std::optional<Interval>, const Restriction&, Instant) const override {
    return std::nullopt;
  }
  std::string summary() const override { return "None"; }
};

class Once final : public Irregular {
 public:
  std::optional<ScheduledRun> next(std::optional<Interval> last, const Restriction& restriction,
                                   Instant now) const override {
    return last ? std::nullopt : run_at(restriction.earliest.value_or(now), restriction);
  }
  std::string summary() const override { return "@once"; }
};

class Continuous final : public Irregular {
 public:
  std::optional<ScheduledRun> next(std::optional<Interval> last, const Restriction& restriction,
                                   Instant now) const override {
    // The first run is empty if the start date was in the future, and the second needs a logical date of its own.
    const Instant start = last ? std::max(last->end, last->start + Duration(1)) : restriction.earliest.value_or(now);
    const Instant end = std::max(start, now);
    if (is_too_late(end, restriction)) return std::nullopt;
    return ScheduledRun{{start, end}, end};
  }
  std::string summary() const override { return "@continuous"; }
  bool waits_for_active_runs() const override { return true; }
};

class Events final : public Irregular {
 public:
  Events(std::vector<Instant> dates, bool restrict_to_events)
      : dates_(std::move(dates)), restrict_to_events_(restrict_to_events) {
    std::ranges::sort(dates_);
  }

  std::optional<ScheduledRun> next(std::optional<Interval> last, const Restriction& restriction,
                                   Instant now) const override {
    Instant from = restriction.earliest.value_or(Instant::min());
    if (!restriction.catchup) from = std::max(from, now);
    if (last) from = std::max(from, last->end + Duration(1));
    const auto event = std::ranges::lower_bound(dates_, from);
    return event == dates_.end() ? std::nullopt : run_at(*event, restriction);
  }

  Interval manual_interval(Instant at) const override {
    if (!restrict_to_events_ || dates_.empty()) return {at, at};
    const auto coming = std::ranges::upper_bound(dates_, at);
    const Instant event = coming == dates_.begin() ? *coming : *(coming - 1);
    return {event, event};
  }

  std::string summary() const override { return std::to_string(dates_.size()) + " events"; }
  bool is_periodic() const override { return true; }

 private:
  std::vector<Instant> dates_;
  bool restrict_to_events_;
};

class Opaque final : public Irregular {
 public:
  Opaque(std::string summary, bool is_periodic) : summary_(std::move(summary)), is_periodic_(is_periodic) {}

  std::optional<ScheduledRun> next(std::optional<Interval>, const Restriction&, Instant) const override {
    return std::nullopt;
  }
  std::string summary() const override { return summary_; }
  bool is_periodic() const override { return is_periodic_; }
  bool is_opaque() const override { return true; }

 private:
  std::string summary_;
  bool is_periodic_;
};

}  // namespace

SharedTimetable opaque_timetable(std::string summary, bool is_periodic) {
  return std::make_shared<Opaque>(std::move(summary), is_periodic);
}

SharedTimetable null_timetable() { return std::make_shared<Never>(); }
SharedTimetable once_timetable() { return std::make_shared<Once>(); }
SharedTimetable continuous_timetable() { return std::make_shared<Continuous>(); }

SharedTimetable events_timetable(std::vector<Instant> dates, bool restrict_to_events) {
  return std::make_shared<Events>(std::move(dates), restrict_to_events);
}

}  // namespace etesian
