#include "support.hpp"

namespace etesian::testing_schedules {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::shared_ptr<const Timetable> written(std::string_view json) { return timetable_of(Json::parse(json)); }
Restriction catching_up_from(std::string_view start) { return {.earliest = at(start), .catchup = true}; }

TEST(Scenario, ClocksGoForward) {
  const auto timetable = timetable_of(trigger_on("0 7-8 * * *"), "America/Los_Angeles");
  EXPECT_THAT(fire_times(runs_between(*timetable, at("2020-03-07"), at("2020-03-10"), 100)),
              ElementsAre("2020-03-07T15:00", "2020-03-07T16:00", "2020-03-08T14:00", "2020-03-08T15:00",
                          "2020-03-09T14:00", "2020-03-09T15:00"));
}

TEST(Scenario, ClocksGoBack) {
  const auto timetable = timetable_of(interval_of("0,15,30,45 6-22 * * *"), "Europe/Brussels");
  EXPECT_THAT(fire_times(runs_between(*timetable, at("2023-10-28T20:30"), at("2023-10-29T05:00"), 100)),
              ElementsAre("2023-10-28T20:45", "2023-10-29T05:00", "2023-10-29T05:15"));
}

TEST(Scenario, ScheduleEditedToHourly) {
  const Restriction no_catchup{.earliest = at("2024-01-01")};
  for (const auto kind : {trigger_on, interval_of}) {
    const auto noon = timetable_of(kind("0 0,12 * * *"))->next({}, no_catchup, at("2024-03-05T12:00")).value();
    ASSERT_EQ(brief(noon.run_after), "2024-03-05T12:00");
    const auto runs = first_runs(*timetable_of(kind("@hourly")), no_catchup, at("2024-03-05T15:30"), 2, noon.interval);
    EXPECT_THAT(fire_times(runs), ElementsAre("2024-03-05T15:00", "2024-03-05T16:00"));
  }
}

TEST(IntervalTimetable, AnEditToALongerPeriodCoversWhatIsLeftOfIt) {
  const Interval last{at("2024-03-05T14:00"), at("2024-03-05T15:00")};
  EXPECT_THAT(intervals(first_runs(*timetable_of(interval_of("@daily")), {}, last.end, 2, last)),
              ElementsAre("2024-03-05T15:00/2024-03-06T00:00", "2024-03-06T00:00/2024-03-07T00:00"));
}

TEST(IntervalTimetable, ADailyRunStartsWhenItsDayIsOver) {
  const auto daily = written(R"({"kind": "delta_interval", "delta": {"seconds": 86400}})");
  const Instant now = at("2019-12-06T01:00");
  auto runs = first_runs(*daily, catching_up_from("2019-12-01"), now, 10);
  std::erase_if(runs, [&](const auto& run) { return run.run_after > now; });
  ASSERT_EQ(runs.size(), 5);
  EXPECT_EQ(brief(runs.back().interval), "2019-12-05T00:00/2019-12-06T00:00");
}

TEST(IntervalTimetable, MonthsStopAtTheEndOfAShorterOne) {
  const auto monthly = written(R"({"kind": "delta_interval", "delta": {"months": 1, "relative": true}})");
  EXPECT_THAT(fire_times(first_runs(*monthly, catching_up_from("2024-01-31T06:00"), at("2025-01-01"), 2)),
              ElementsAre("2024-02-29T06:00", "2024-03-29T06:00"));
  EXPECT_EQ(brief(monthly->manual_interval(at("2024-03-31"))), "2024-02-29T00:00/2024-03-31T00:00");
}

TEST(IntervalTimetable, WithoutCatchupMonthsKeepToTheDayOfTheStartDate) {
  const struct {
    int months;
    const char *start_date, *now, *first_run;
  } cases[] = {
      {1, "2020-01-01", "2025-06-20T12:00", "2025-05-01T00:00/2025-06-01T00:00"},
      {12, "2020-01-01", "2025-06-20T12:00", "2024-01-01T00:00/2025-01-01T00:00"},
      {3, "2020-02-15T06:00", "2025-05-15T06:00", "2025-02-15T06:00/2025-05-15T06:00"},
      {3, "2020-02-15T06:00", "2025-05-15T05:59", "2024-11-15T06:00/2025-02-15T06:00"},
      {1, "2024-12-31", "2025-03-01", "2025-01-31T00:00/2025-02-28T00:00"},
      {1, "2026-01-10", "2025-06-20", "2026-01-10T00:00/2026-02-10T00:00"},
  };
  for (const auto& one : cases) {
    const auto timetable = timetable_of({{"kind", "delta_interval"}, {"delta", {{"months", one.months}}}});
    const auto run = timetable->next({}, {.earliest = at(one.start_date), .catchup = false}, at(one.now));
    EXPECT_EQ(brief(run.value().interval), one.first_run) << one.start_date << " at " << one.now;
  }
}

TEST(IntervalTimetable, WithNoStartDateMonthsKeepToTheDayOfTheLastRun) {
  const auto monthly = written(R"({"kind": "delta_interval", "delta": {"months": 1}})");
  const auto run = monthly->next(Interval{at("2025-01-05"), at("2025-02-05")}, {.catchup = false}, at("2025-06-20"));
  EXPECT_EQ(brief(run.value().interval), "2025-05-05T00:00/2025-06-05T00:00");
}

TEST(IntervalTimetable, CatchingUpNeedsAStartDate) {
  EXPECT_EQ(timetable_of(interval_of("@daily"))->next({}, {.catchup = true}, at("2024-01-01")), std::nullopt);
}

TEST(IntervalTimetable, APeriodThatEndsAfterTheCalendarNeverRuns) {
  const auto never = written(R"({"kind": "delta_interval", "delta": {"seconds": 8.64e13}})");
  EXPECT_EQ(never->next({}, catching_up_from("2024-01-01"), at("2024-01-01")), std::nullopt);
}

TEST(TriggerTimetable, AnIntervalEndsWhenTheRunStarts) {
  Json schedule = trigger_on("0 18 * * 5");
  schedule["interval"] = {{"seconds", (4 * 24 + 9) * 3600}};
  const auto run = timetable_of(schedule)->next({}, catching_up_from("2024-01-01"), at("2024-01-01")).value();
  EXPECT_EQ(brief(run.interval), "2024-01-01T09:00/2024-01-05T18:00");
  EXPECT_EQ(run.run_after, run.interval.end);
}

TEST(TriggerTimetable, WithoutAStartDateAMissedRunHasAGrace) {
  const struct {
    Json run_immediately;
    const char* now;
    const char* first;
  } cases[] = {
      {false, "2024-03-05T02:24", "2024-03-05T00:00"}, {false, "2024-03-05T02:25", "2024-03-06T00:00"},
      {true, "2024-03-05T23:00", "2024-03-05T00:00"},  {600, "2024-03-05T00:10", "2024-03-05T00:00"},
      {600, "2024-03-05T00:11", "2024-03-06T00:00"},
  };
  for (const auto& c : cases) {
    Json schedule = trigger_on("@daily");
    schedule["run_immediately"] = c.run_immediately;
    EXPECT_EQ(brief(timetable_of(schedule)->next({}, {}, at(c.now)).value().run_after), c.first) << c.now;
  }
}

TEST(TriggerTimetable, SeveralExpressionsMerge) {
  const auto timetable = written(R"({"kind": "cron_trigger", "expressions": ["10 1 * * *", "10,40 1,2 * * *"]})");
  const Instant now = at("2024-01-03T02:00");
  EXPECT_THAT(fire_times(first_runs(*timetable, catching_up_from("2024-01-01"), now, 3)),
              ElementsAre("2024-01-01T01:10", "2024-01-01T01:40", "2024-01-01T02:10"));
  EXPECT_THAT(fire_times(first_runs(*timetable, {.earliest = at("2024-01-01")}, now, 2)),
              ElementsAre("2024-01-03T01:40", "2024-01-03T02:10"));
}

TEST(TriggerTimetable, ItsOwnZoneOutranksTheDags) {
  Json schedule = trigger_on("@daily");
  schedule["timezone"] = "+09:00";
  const auto run = timetable_of(schedule, "Europe/Berlin")->next({}, catching_up_from("2024-01-01"), at("2024-01-01"));
  EXPECT_EQ(brief(run.value().run_after), "2024-01-01T15:00");
}

TEST(Continuous, WithNoStartDateItStartsNow) {
  const auto run = written(R"({"kind": "continuous"})")->next({}, {}, at("2024-01-02"));
  EXPECT_EQ(brief(run.value().interval), "2024-01-02T00:00/2024-01-02T00:00");
}

TEST(Continuous, EachRunCoversTheTimeSinceTheLast) {
  const auto timetable = written(R"({"kind": "continuous"})");
  const Restriction january{at("2024-01-01"), at("2024-01-31")};
  const auto first = timetable->next({}, january, at("2024-01-02")).value();
  EXPECT_EQ(brief(first.interval), "2024-01-01T00:00/2024-01-02T00:00");
  EXPECT_EQ(brief(timetable->next(first.interval, january, at("2024-01-02T00:05")).value().interval),
            "2024-01-02T00:00/2024-01-02T00:05");
  EXPECT_EQ(timetable->next(first.interval, january, at("2024-02-01")), std::nullopt);
  EXPECT_TRUE(timetable->waits_for_active_runs());
  EXPECT_THAT(runs_between(*timetable, at("2024-01-01"), at("2024-01-31"), 10), IsEmpty());
}

TEST(Events, RunInOrderAndOnce) {
  const auto timetable = written(R"({"kind": "events", "restrict_to_events": true, "dates":
      ["2024-05-01T00:00:00Z", "2024-02-01T09:00:00+09:00", "2024-02-01T00:00:00Z", "2023-01-01T00:00:00Z"]})");
  const Instant now = at("2024-03-01");
  EXPECT_THAT(fire_times(first_runs(*timetable, catching_up_from("2024-01-01"), now, 9)),
              ElementsAre("2024-02-01T00:00", "2024-05-01T00:00"));
  EXPECT_THAT(fire_times(first_runs(*timetable, {}, now, 9)), ElementsAre("2024-05-01T00:00"));
  EXPECT_EQ(timetable->manual_interval(now).start, at("2024-02-01"));
  EXPECT_EQ(timetable->manual_interval(at("2020-01-01")).start, at("2023-01-01"));
}

TEST(Timetable, ABackfillIncludesBothEndsUpToItsLimit) {
  const auto daily = timetable_of(interval_of("@daily"));
  EXPECT_EQ(runs_between(*daily, at("2024-01-01"), at("2024-01-05"), 100).size(), 5);
  EXPECT_EQ(runs_between(*daily, at("2024-01-01"), at("9000-01-01"), 3).size(), 3);
}

TEST(Timetable, OnlyIntervalsHaveAPreviousLogicalDate) {
  const Instant monday = at("2024-03-04");
  EXPECT_EQ(timetable_of(interval_of("0 0 * * 1-5"))->previous_logical_date(monday), at("2024-03-01"));
  EXPECT_EQ(timetable_of(trigger_on("0 0 * * 1-5"))->previous_logical_date(monday), std::nullopt);
}

TEST(Timetable, SummariesAreAirflows) {
  const std::pair<const char*, const char*> cases[] = {
      {R"({"kind": "none"})", "None"},
      {R"({"kind": "cron_interval", "expression": "@daily"})", "0 0 * * *"},
      {R"({"kind": "cron_trigger", "expressions": ["@hourly", "5 4 * * *"]})", "0 * * * *, 5 4 * * *"},
      {R"({"kind": "delta_interval", "delta": {"seconds": 86400}})", "1 day, 0:00:00"},
      {R"({"kind": "delta_trigger", "delta": {"seconds": 180000.5}})", "2 days, 2:00:00.500000"},
      {R"({"kind": "delta_trigger", "delta": {"months": 13, "days": -1, "relative": true}})",
       "relativedelta(years=+1, months=+1, days=-1)"},
      {R"({"kind": "events", "dates": []})", "0 events"},
  };
  for (const auto& [schedule, summary] : cases) EXPECT_EQ(written(schedule)->summary(), summary);
}

TEST(Timetable, RefusalsNameTheCause) {
  const std::pair<const char*, const char*> cases[] = {
      {R"({"kind": "lunar"})", "'lunar' is not a kind of schedule"},
      {R"({"kind": "cron_interval"})", "malformed"},
      {R"({"kind": "cron_trigger", "expressions": []})", "no cron expression"},
      {R"({"kind": "cron_interval", "expression": "@daily", "timezone": "Mars/Olympus"})", "is not a time zone"},
      {R"({"kind": "delta_interval", "delta": 60})", "must be an object"},
      {R"({"kind": "delta_interval", "delta": {"seconds": -60}})", "must be positive, not -1 day, 23:59:00"},
      {R"({"kind": "delta_interval", "delta": {"months": 1, "days": -30}})", "must be positive"},
      {R"({"kind": "delta_trigger", "delta": {"seconds": 1}, "interval": {"seconds": -1}})", "must not be negative"},
      {R"({"kind": "events", "dates": ["soon"]})", "'soon' is not a date"},
  };
  for (const auto& [schedule, cause] : cases) {
    const auto timetable = make_timetable(Json::parse(schedule), cctz::utc_time_zone());
    ASSERT_FALSE(timetable) << schedule;
    EXPECT_THAT(timetable.error().cause, HasSubstr(cause));
  }
}

}  // namespace
}  // namespace etesian::testing_schedules
