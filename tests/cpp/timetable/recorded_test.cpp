// Answers recorded from Airflow, and ours for the rows where Airflow's are wrong.
#include <fstream>
#include <map>

#include "support.hpp"

namespace etesian::testing_schedules {
namespace {

struct Correction {
  /// The first logical dates, if Airflow's runs are wrong.
  Times logical_dates;
  /// The manual run's interval, if Airflow's is wrong.
  std::string manual;
};

const std::map<std::string, Correction> corrections = {
    // The 10th, or the first Tuesday.
    {"tt-033", {{"2022-02-01T00:00", "2022-02-10T00:00", "2022-03-01T00:00"}, "2023-03-07T00:00/2023-03-10T00:00"}},
    // Every second day from Saturday to Tuesday is Saturday and Monday.
    {"tt-044", {{"2022-01-29T00:00", "2022-01-31T00:00", "2022-02-05T00:00"}, "2023-03-11T00:00/2023-03-13T00:00"}},
    // A tick that the clocks skipped ends a period like any other.
    {"tt-105", {{}, "2024-03-09T07:30/2024-03-10T07:30"}},
    {"tt-127", {{}, "2023-09-29T15:45/2023-09-30T15:45"}},
    {"tt-139", {{}, "2018-11-03T03:00/2018-11-04T03:00"}},
    {"tt-161", {{}, "2024-03-10T05:00/2024-03-10T07:00"}},
    {"tt-166", {{}, "2023-03-25T02:00/2023-03-26T01:00"}},
    {"tt-206", {{"2018-11-03T03:00", "2018-11-04T03:00", "2018-11-05T02:00"}, "2018-11-03T03:00/2018-11-04T03:00"}},
    // Today's tick is still to come, so yesterday's is the latest.
    {"tt-112", {{"2024-11-02T05:30", "2024-11-03T06:30", "2024-11-04T06:30"}}},
    {"tt-122", {{"2023-10-28T00:00", "2023-10-29T01:00", "2023-10-30T01:00"}}},
    {"tt-136", {{"2024-04-05T14:45", "2024-04-06T15:15", "2024-04-07T15:15"}}},
    {"tt-157", {{"2023-04-01T02:00", "2023-04-02T03:00", "2023-04-03T03:00"}}},
    {"tt-168", {{"2024-03-09T07:30", "2024-03-10T07:30", "2024-03-11T06:30"}}},
    {"tt-164", {{}, "2024-11-03T04:00/2024-11-03T04:30"}},
    {"tt-169", {{"2024-11-03T06:30", "2024-11-04T06:30"}}},
    // Lord Howe's clocks move by half an hour, and the runs stay on the minute that was asked for.
    {"tt-124",
     {{"2023-09-30T12:30", "2023-09-30T13:30", "2023-09-30T14:30", "2023-09-30T16:00", "2023-09-30T17:00"},
      "2023-09-30T13:30/2023-09-30T14:30"}},
    {"tt-125", {{"2023-09-30T12:30", "2023-09-30T13:30", "2023-09-30T14:30", "2023-09-30T16:00", "2023-09-30T17:00"}}},
    {"tt-130", {{"2023-09-30T15:00", "2023-09-30T15:30", "2023-09-30T16:30"}, "2023-09-30T15:00/2023-09-30T15:30"}},
    {"tt-131",
     {{"2024-04-06T12:00", "2024-04-06T13:00", "2024-04-06T14:00", "2024-04-06T15:30", "2024-04-06T16:30"},
      "2024-04-06T13:00/2024-04-06T14:00"}},
    {"tt-132", {{"2024-04-06T12:00", "2024-04-06T13:00", "2024-04-06T14:00", "2024-04-06T15:30", "2024-04-06T16:30"}}},
    // The clocks change on a day without runs, and Monday begins at its own midnight.
    {"tt-170",
     {{"2024-03-05T02:00", "2024-03-05T03:00", "2024-03-05T04:00", "2024-03-11T04:00", "2024-03-11T05:00"},
      "2024-03-05T03:00/2024-03-05T04:00"}},
    {"tt-171", {{"2024-03-05T02:00", "2024-03-05T03:00", "2024-03-05T04:00", "2024-03-11T04:00", "2024-03-11T05:00"}}},
    {"tt-172",
     {{"2023-10-27T19:00", "2023-10-27T20:00", "2023-10-27T21:00", "2023-10-29T23:00", "2023-10-30T00:00"},
      "2023-10-27T20:00/2023-10-27T21:00"}},
    {"tt-173", {{"2023-10-27T19:00", "2023-10-27T20:00", "2023-10-27T21:00", "2023-10-29T23:00", "2023-10-30T00:00"}}},
};

Json schedule_of_row(const Json& row) {
  Json schedule = {{"kind", row["kind"]}};
  if (row.contains("seconds")) schedule["delta"] = {{"seconds", row["seconds"]}};
  if (row["kind"] == "cron_interval") schedule["expression"] = row["expression"];
  if (row["kind"] == "cron_trigger") schedule["expressions"] = Json::array({row["expression"]});
  return schedule;
}

Interval recorded_interval(const Json& run) {
  return {run["data_interval_start"].get<Instant>(), run["data_interval_end"].get<Instant>()};
}

void check_row(const Json& row) {
  const auto timetable = make_timetable(schedule_of_row(row), find_time_zone(row.value("timezone", "")).value());
  ASSERT_EQ(!timetable, row.value("invalid", false));
  if (!timetable) return;

  const Correction correction = row.contains("suspect") ? corrections.at(row["id"]) : Correction{};
  const std::string doubted = row.value("suspect", "").substr(0, row.value("suspect", "").find(':'));
  ASSERT_EQ(doubted.starts_with("runs"), !correction.logical_dates.empty());
  ASSERT_EQ(doubted.ends_with("manual"), !correction.manual.empty());

  const auto now = row["now"].get<Instant>();
  const Restriction restriction{row["start_date"].get<Instant>(), optional_member<Instant>(row, "end_date"),
                                row["catchup"].get<bool>()};
  if (correction.logical_dates.empty()) {
    std::vector<ScheduledRun> recorded;
    for (const Json& run : row["runs"]) recorded.push_back({recorded_interval(run), run["run_after"].get<Instant>()});
    const auto runs = first_runs(**timetable, restriction, now, 8);
    EXPECT_EQ(intervals(runs), intervals(recorded));
    EXPECT_EQ(fire_times(runs), fire_times(recorded));
  } else {
    Times dates;
    for (const auto& run : first_runs(**timetable, restriction, now, correction.logical_dates.size())) {
      dates.push_back(brief(run.interval.start));
    }
    EXPECT_EQ(dates, correction.logical_dates);
  }

  // Where Airflow cannot infer an interval at all, the run covers no time.
  const Interval recorded = row["manual"].is_null() ? Interval{now, now} : recorded_interval(row["manual"]);
  EXPECT_EQ(brief((*timetable)->manual_interval(now)), correction.manual.empty() ? brief(recorded) : correction.manual);
}

TEST(RecordedTimetables, EveryRow) {
  std::ifstream table(ETESIAN_SOURCE_DIR "/tests/conformance/tables/timetables.jsonl");
  int rows = 0;
  for (std::string line; std::getline(table, line); ++rows) {
    const Json row = Json::parse(line);
    SCOPED_TRACE(to_text(row["id"]) + " " + to_text(schedule_of_row(row)) + " in " + to_text(row["timezone"]));
    check_row(row);
  }
  EXPECT_EQ(rows, 208);
}

}  // namespace
}  // namespace etesian::testing_schedules
