// Random schedules, aimed at changes of the clocks. A failure names its seed.
#include <fmt/format.h>

#include <random>

#include "support.hpp"
#include "timetable/ticks.hpp"

namespace etesian::testing_schedules {
namespace {

using namespace std::chrono_literals;

class ScheduleDice {
 public:
  explicit ScheduleDice(unsigned seed) : engine_(seed) {}

  int below(int count) { return static_cast<int>(engine_() % count); }
  const char* one_of(std::initializer_list<const char*> choices) { return choices.begin()[below(choices.size())]; }

  // Among them: changes of half an hour and of two hours, changes at midnight, and a day that was left out.
  TimeZone zone() {
    return find_time_zone(one_of({"America/New_York", "Europe/Berlin", "Australia/Lord_Howe", "America/Sao_Paulo",
                                  "Pacific/Chatham", "Antarctica/Troll", "Pacific/Apia", "Africa/Casablanca"}))
        .value();
  }

  Instant shortly_before_a_change(const TimeZone& zone) {
    TimeZone::civil_transition change;
    const auto from = std::chrono::floor<std::chrono::seconds>(at("2011-01-01") + 24h * below(8 * 365));
    EXPECT_TRUE(zone.next_transition(from, &change));
    return zone.lookup(change.to).trans - 1min * below(4 * 60);
  }

  std::string cron() {
    const std::array fields = {one_of({"0", "30", "*/15", "15,40", "*/7"}),
                               one_of({"*", "*", "0", "2", "1-3", "*/2", "22-2"}), one_of({"*", "*", "*", "1-15,L"}),
                               "*", one_of({"*", "*", "0", "1-5"})};
    return fmt::format("{}", fmt::join(fields, " "));
  }

  Json delta() { return below(4) ? Json{{"seconds", 1 + below(200'000)}} : Json{{"months", 1}, {"relative", true}}; }

  Json schedule() {
    switch (below(8)) {
      case 0:
        return {{"kind", "delta_interval"}, {"delta", delta()}};
      case 1:
        return {{"kind", "delta_trigger"}, {"delta", delta()}};
      case 2:
        return {{"kind", "cron_trigger"}, {"expressions", Json::array({cron(), cron()})}, {"interval", delta()}};
      case 3:
        return {{"kind", "continuous"}};
      default:
        return below(2) ? trigger_on(cron()) : interval_of(cron());
    }
  }

 private:
  std::mt19937 engine_;
};

TEST(ScheduleProperty, FireTimesAlwaysIncrease) {
  for (unsigned seed = 0; seed < 150; ++seed) {
    ScheduleDice dice(seed);
    const TimeZone zone = dice.zone();
    const Json schedule = dice.schedule();
    SCOPED_TRACE(fmt::format("seed {}: {} in {}", seed, to_text(schedule), zone.name()));
    const auto timetable = make_timetable(schedule, zone).value();
    Instant now = dice.shortly_before_a_change(zone);
    const Restriction restriction{.earliest = now, .catchup = dice.below(2) == 0};
    ScheduledRun last = timetable->next({}, restriction, now).value();
    for (int step = 0; step < 12; ++step) {
      now = std::max(now, last.run_after) + 1s * (1 + dice.below(2000));
      const ScheduledRun run = timetable->next(last.interval, restriction, now).value();
      ASSERT_GT(run.run_after, last.run_after);
      ASSERT_GT(run.interval.start, last.interval.start);
      if (restriction.catchup && schedule.value("kind", "").ends_with("interval")) {
        ASSERT_EQ(run.interval.start, last.interval.end);
      }
      last = run;
    }
  }
}

TEST(ScheduleProperty, NoEditRepeatsALogicalDate) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    ScheduleDice dice(seed);
    const TimeZone zone = dice.zone();
    Instant now = dice.shortly_before_a_change(zone);
    const Restriction restriction{.earliest = now, .catchup = dice.below(2) == 0};
    std::optional<Interval> last;
    for (int edit = 0; edit < 8; ++edit) {
      const ScheduledRun run = make_timetable(dice.schedule(), zone).value()->next(last, restriction, now).value();
      ASSERT_TRUE(!last || run.interval.start > last->start) << "seed " << seed;
      ASSERT_LE(run.interval.start, run.interval.end) << "seed " << seed;
      last = run.interval;
      now = std::max(now, run.run_after);
    }
  }
}

TEST(ScheduleProperty, TicksAreTheSameBackwardsAsForwards) {
  for (unsigned seed = 0; seed < 150; ++seed) {
    ScheduleDice dice(seed);
    const TimeZone zone = dice.zone();
    const CronTicks ticks(parse_cron(dice.cron()).value(), zone);
    Instant tick = ticks.after(dice.shortly_before_a_change(zone)).value();
    for (int step = 0; step < 12; ++step) {
      const Instant next = ticks.after(tick).value();
      const Instant between = tick + (next - tick) * (1 + dice.below(99)) / 100;
      ASSERT_EQ(ticks.before(next), tick) << "seed " << seed;
      ASSERT_EQ(ticks.at_or_before(between), tick) << "seed " << seed;
      ASSERT_EQ(ticks.at_or_after(between), next) << "seed " << seed;
      tick = next;
    }
  }
}

}  // namespace
}  // namespace etesian::testing_schedules
