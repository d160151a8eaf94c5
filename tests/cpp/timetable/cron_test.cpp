#include "support.hpp"

namespace etesian::testing_schedules {
namespace {

using ::testing::HasSubstr;

TEST(Cron, FiresWhenItSays) {
  const struct {
    const char* story;
    const char* cron;
    Times fires;
  } cases[] = {
      {"a start with a step runs to the end", "40/15 0 * * *", {"2024-01-01T00:40", "2024-01-01T00:55"}},
      {"a step from the last value is that value", "59/15 0 * * *", {"2024-01-01T00:59", "2024-01-02T00:59"}},
      {"a range to the last day", "0 0 30-L * *", {"2024-01-30T00:00", "2024-01-31T00:00", "2024-03-30T00:00"}},
      {"equal bounds go all the way round", "0 0 * * SUN-SUN", {"2024-01-01T00:00", "2024-01-02T00:00"}},
      {"nth of several weekdays", "0 0 * * mon-tue#2", {"2024-01-08T00:00", "2024-01-09T00:00", "2024-02-12T00:00"}},
      {"first and last", "0 0 * * 1#1,L7", {"2024-01-01T00:00", "2024-01-28T00:00", "2024-02-05T00:00"}},
      {"W stays in its month at the start", "0 0 1W 6 *", {"2024-06-03T00:00", "2025-06-02T00:00"}},
      {"W stays in its month at the end", "0 0 W31 3,4 *", {"2024-03-29T00:00", "2024-04-30T00:00"}},
      {"an impossible day leaves the weekday", "0 0 31 2 1", {"2024-02-05T00:00", "2024-02-12T00:00"}},
      {"the rarest day", "0 0 * 2 1#5", {"2044-02-29T00:00", "2072-02-29T00:00", "2112-02-29T00:00"}},
      {"a far year", "0 0 1 1 * 0 2099", {"2099-01-01T00:00"}},
      {"tabs and a Windows line end", "0\t6 * * *\r\n", {"2024-01-01T06:00"}},
      {"a preset in any case", "@Midnight", {"2024-01-01T00:00", "2024-01-02T00:00"}},
  };
  for (const auto& c : cases) {
    const Instant start = at("2024-01-01");
    const auto runs = first_runs(*timetable_of(trigger_on(c.cron)), {start, {}, true}, start, c.fires.size());
    EXPECT_EQ(fire_times(runs), c.fires) << c.story;
  }
}

TEST(Cron, RefusalsNameTheCause) {
  const struct {
    const char* cron;
    const char* message;
  } cases[] = {
      {"0 24 * * *", "the schedule '0 24 * * *' is not valid: '24' is not a valid hour"},
      {"0 0 * * MONDAY", "SUN to SAT"},
      {"0 0 * * 5L", "L5 for the last"},
      {"* * * *", "it has 4 fields"},
      {"", "it has 0 fields"},
      {"@dayly", "did you mean '@daily'?"},
      {"daily", "did you mean '@daily'?"},
      {"@every 5m", "neither a preset nor a cron expression"},
      {"*/0 * * * *", "the step of '*/0'"},
      {"*/-5 * * * *", "the step of '*/-5'"},
      {"1,,2 * * * *", "a value is missing in the minute"},
      {"-1 * * * *", "a value is missing in the minute"},
      {"? * * * *", "'?' is not a valid minute"},
      {"99999999999999999999 * * * *", "is not a valid minute"},
      {"H/15 * * * *", "hashed (H) and random (R)"},
      {"0 R * * *", "hashed (H) and random (R)"},
      {"0 0 1,15W * *", "W goes with a single day"},
      {"0 0 LW * *", "W goes with a single day"},
      {"0 0 15W * 1-5", "W cannot be combined"},
      {"0 0 * * 1#6", "the week of '1#6' is not 1 to 5"},
      {"0 0 * * 1,2#1", "cannot be mixed"},
      {"0 0 * * * 0 2030-2020", "run backwards"},
      {"0\u30006 * * *", "full-width"},
  };
  for (const auto& c : cases) {
    const auto timetable = make_timetable(interval_of(c.cron), cctz::utc_time_zone());
    ASSERT_FALSE(timetable) << c.cron;
    EXPECT_THAT(to_string(timetable.error()), HasSubstr(c.message)) << c.cron;
  }
}

}  // namespace
}  // namespace etesian::testing_schedules
