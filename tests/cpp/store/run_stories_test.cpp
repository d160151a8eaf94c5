#include "story.hpp"

namespace etesian {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;
using Runs = Story;
using ThePast = Story;
using Backfills = Story;

TEST_F(Runs, CatchupKeepsWithinMaxActiveRunsAndThenWaitsForMidnight) {
  given(3, R"("max_active_runs": 2, "tasks": [{"task_id": "a"}])");
  EXPECT_EQ(runs(), "running running");
  for (const char* name : {"a@2", "a@3", "a@1"}) end(name);
  EXPECT_EQ(world.core().next_wake(), day(4));
  pass(12h);
  EXPECT_EQ(running(), "a@4");
}

TEST_F(Runs, WithoutCatchupAPauseEndsWithOnlyTheLatest) {
  given(1, R"("catchup": false, "tasks": [{"task_id": "a"}])");
  end("a@1");
  ask(SetPaused{"d", true});
  pass(72h);
  ask(SetPaused{"d", false});
  EXPECT_EQ(running(), "a@4");
}

TEST_F(Runs, WithoutCatchupALongRunIsFollowedByOnlyTheLatest) {
  given(1, R"("catchup": false, "max_active_runs": 1, "tasks": [{"task_id": "a"}])");
  pass(72h);
  end("a@1");
  EXPECT_EQ(running(), "a@4");
}

TEST_F(Runs, AnEditToHourlyMakesUpNothingButTheLatest) {
  const auto on = [](const char* cron) {
    return fmt::format(R"("catchup": false, "schedule": {{"kind": "cron_trigger", "expressions": ["{}"]}})", cron);
  };
  given(1, on("0 0,12 * * *"));
  pass(3h + 30min);
  load(on("@hourly"));
  pass(30min);
  std::vector<long> hours;
  for (const auto& run : world.store.latest_runs("d", -1)) hours.push_back((run.position() - day(1)) / 1h);
  EXPECT_THAT(hours, ::testing::ElementsAre(16, 15, 12));
}

TEST_F(Runs, AnEventIsNotLostToALateWakeUp) {
  given(1, R"("catchup": false, "schedule": {"kind": "events", "dates": ["2024-01-02T00:00:00Z"]},
              "tasks": [{"task_id": "a"}])");
  world.now = day(2) + 1s;
  happen({});
  EXPECT_EQ(running(), "a@2");
}

TEST_F(Runs, ADateIsNotRunAgainOnceItsRunHasBeenCleanedAway) {
  given(1, R"("tasks": [{"task_id": "a"}])");
  end("a@1");
  world.store.delete_run(run_on(1));
  restart();
  EXPECT_EQ(runs(), "");
}

TEST_F(Runs, TheLatestAreMadeAgainSoonAfterTheyAreDeleted) {
  given(4, R"("tasks": [{"task_id": "a"}])");
  for (const char* name : {"a@1", "a@2", "a@3", "a@4"}) end(name);
  for (const int number : {1, 4, 3}) ask(DeleteRun{run_on(number)});
  pass(29s);
  EXPECT_EQ(runs(), "success");
  pass(1s);
  EXPECT_EQ(running(), "a@3 a@4");
}

TEST_F(Runs, TheyGoOnAfterTheEndDateOfOneTask) {
  given(2, R"("tasks": [{"task_id": "old", "end_date": "2024-01-01T00:00:00Z"}, {"task_id": "new"}])");
  EXPECT_EQ(running(), "new@1 new@2 old@1");
}

TEST_F(Runs, OneTriggeredForTheFutureWaitsAndStandsInForTheScheduledOne) {
  given(1, R"("tasks": [{"task_id": "a"}])");
  end("a@1");
  ask(TriggerRun{.dag_id = "d", .logical_date = day(2)});
  EXPECT_EQ(ask(TriggerRun{.dag_id = "d", .run_id = "again", .logical_date = day(2)}).code, "run_exists");
  EXPECT_EQ(runs(), "success queued");
  pass(12h);
  EXPECT_EQ(runs(), "success running");
}

TEST_F(Runs, ATriggerRepeatedAfterACrashMakesNoSecondRun) {
  given(1, R"("schedule": {"kind": "none"})");
  const TriggerRun request{.dag_id = "d", .origin = "the caller's try"};
  const Json first = ask(request).value;
  pass(1s);
  EXPECT_EQ(ask(request).value["run_id"], first["run_id"]);
  EXPECT_EQ(runs(), "success");
}

TEST_F(Runs, ATimeoutStopsTheTasksAndResumeRerunsThem) {
  given(1, R"("run_timeout": 60, "tasks": [{"task_id": "a"}, {"task_id": "b", "upstream": ["a"]}])");
  pass(60s);
  EXPECT_EQ(last_turn.stops.size(), 1);
  EXPECT_EQ(runs(), "failed");
  ask(ResumeRun{run_on(1)});
  fail("a@1");
  end("a@1");
  end("b@1");
  EXPECT_EQ(runs(), "success");
}

TEST_F(Runs, ATimeoutLeavesWhatWasNeverScheduledAndPausesNothing) {
  given(1, R"("run_timeout": 60, "max_consecutive_failed_runs": 1,
      "tasks": [{"task_id": "a"}, {"task_id": "b", "upstream": ["a"]}])");
  pass(60s);
  fail("a@1");
  EXPECT_EQ(tasks_on(1), "a=skipped b=none");
  ask(ClearTasks{{{run_on(1), {"a"}}}});
  end("a@1");
  EXPECT_EQ(running(), "b@1");
}

TEST_F(Runs, FailuresInARowPauseTheDag) {
  given(5, R"("max_active_runs": 1, "max_consecutive_failed_runs": 2, "tasks": [{"task_id": "a"}])");
  fail("a@1");
  end("a@2");
  fail("a@3");
  fail("a@4");
  EXPECT_EQ(running(), "");
  EXPECT_TRUE(world.store.dag_status("d").value().is_paused);
}

TEST_F(Runs, FailuresAreInARowByWhenTheyWereDueInDialect3AndByDateInDialect2) {
  for (const int dialect : {2, 3}) {
    const std::string dag_id = fmt::format("d{}", dialect);
    given(9, fmt::format(R"("dag_id": "{}", "dialect": {}, "schedule": {{"kind": "none"}},
        "max_consecutive_failed_runs": 2, "tasks": [{{"task_id": "a"}}])",
                         dag_id, dialect));
    for (const int date : {5, 1, 2}) {
      pass(1s);
      ask(TriggerRun{.dag_id = dag_id, .run_id = std::to_string(date), .logical_date = day(date)});
      end(fmt::format("a@{}", date), {date == 5 ? Ending::Success : Ending::Failed});
    }
    EXPECT_EQ(world.store.dag_status(dag_id).value().is_paused, dialect == 3);
  }
}

TEST_F(Runs, ADagCannotBeDeletedUnderARunningTask) {
  given(1, R"("tasks": [{"task_id": "a"}])");
  EXPECT_THAT(ask(DeleteDag{"d"}).refusal.value().cause, HasSubstr("task 'a'"));
  end("a@1");
  EXPECT_FALSE(ask(DeleteDag{"d"}).refusal);
  EXPECT_EQ(runs(), "");
  EXPECT_EQ(world.core().next_wake(), std::nullopt);
}

TEST_F(ThePast, ARunThatOnlyWaitsOnItYieldsItsPlace) {
  given(2, R"("max_active_runs": 1, "tasks": [{"task_id": "a", "depends_on_past": true},
      {"task_id": "b", "upstream": ["a"], "depends_on_past": true}])");
  end("a@1");
  fail("b@1");
  end("a@2");
  EXPECT_EQ(runs(), "failed running");
  ask(ClearTasks{{{run_on(1), {"b"}}}});
  EXPECT_EQ(runs(), "running queued");
  end("b@1");
  end("b@2");
  EXPECT_EQ(runs(), "success success");
}

TEST_F(ThePast, ATaskLeavesTheLineWhenItIsCleared) {
  given(2, R"("tasks": [{"task_id": "a", "depends_on_past": true}])");
  ask(SetPools{{{"default_pool", 0}}});
  end("a@1");
  ask(ClearTasks{{{run_on(1), {"a"}}}});
  ask(SetPools{{{"default_pool", 2}}});
  EXPECT_EQ(running(), "a@1");
  end("a@1");
  EXPECT_EQ(running(), "a@2");
}

TEST_F(ThePast, WithoutCatchupItCountsThoughTheStartDateHasMovedBeyondIt) {
  constexpr const char* members =
      R"("catchup": false, "start_date": "2024-01-0{}T00:00:00Z", "tasks": [{{"task_id": "a", "depends_on_past": true}}])";
  given(1, fmt::format(members, 1));
  fail("a@1");
  load(fmt::format(members, 2));
  pass(24h);
  EXPECT_EQ(tasks_on(2), "a=none");
}

TEST_F(ThePast, WaitForDownstreamLooksOneTaskFurther) {
  given(2, R"("tasks": [{"task_id": "a", "wait_for_downstream": true}, {"task_id": "b", "upstream": ["a"]},
                        {"task_id": "c", "upstream": ["b"]}])");
  end("a@1");
  EXPECT_EQ(running(), "b@1");
  end("b@1");
  EXPECT_EQ(running(), "a@2 c@1");
}

TEST_F(ThePast, WaitForPreviousRunNeedsAllOfItToSucceed) {
  given(2, R"("wait_for_previous_run": true, "tasks": [{"task_id": "a"}, {"task_id": "b"}])");
  end("a@1");
  fail("b@1");
  EXPECT_EQ(runs(), "failed queued");
  ask(ResumeRun{run_on(1)});
  end("b@1");
  EXPECT_EQ(running(), "a@2 b@2");
}

constexpr const char* ended_dag =
    R"("catchup": false, "end_date": "2024-01-05T00:00:00Z", "tasks": [{"task_id": "a"}])";

TEST_F(Backfills, OneCanBePausedAndSurvivesARestart) {
  given(20, ended_dag);
  ask(CreateBackfill{
      {.dag_id = "d", .from_date = day(1), .to_date = day(2), .max_active_runs = 1, .run_backwards = true}});
  ask(PauseBackfill{1, true});
  end("a@2");
  restart();
  EXPECT_EQ(runs(), "queued success");
  ask(PauseBackfill{1, false});
  EXPECT_EQ(running(), "a@1");
}

TEST_F(Backfills, OneThatRunsBackwardsTurnsRoundWhenAnEditMakesTheDagDependOnItsPast) {
  given(20, ended_dag);
  ask(CreateBackfill{
      {.dag_id = "d", .from_date = day(1), .to_date = day(4), .max_active_runs = 1, .run_backwards = true}});
  load(R"("catchup": false, "end_date": "2024-01-05T00:00:00Z", "tasks": [{"task_id": "a", "depends_on_past": true}])");
  for (const char* next : {"a@4", "a@1", "a@2", "a@3"}) {
    ASSERT_EQ(running(), next);
    end(next);
  }
  EXPECT_EQ(runs(), "success success success success");
}

TEST_F(Backfills, OnlyDialect3RunsATaskAfterItsEndDate) {
  constexpr const char* members = R"("dialect": {}, "catchup": false, "end_date": "2024-01-05T00:00:00Z",
      "tasks": [{{"task_id": "old", "end_date": "2024-01-01T00:00:00Z"}}, {{"task_id": "new"}}])";
  given(20, fmt::format(members, 2));
  ask(CreateBackfill{{.dag_id = "d", .from_date = day(2), .to_date = day(2)}});
  EXPECT_EQ(running(), "new@2");
  end("new@2");
  load(fmt::format(members, 3));
  ask(CreateBackfill{{.dag_id = "d", .from_date = day(3), .to_date = day(3)}});
  EXPECT_EQ(running(), "new@3 old@3");
}

TEST_F(Backfills, TheCommandOfAirflow2FillsInANewTask) {
  given(1, R"("tasks": [{"task_id": "old"}])");
  end("old@1");
  load(R"("tasks": [{"task_id": "old"}, {"task_id": "new", "upstream": ["old"]}])");
  ask(CreateBackfill{{.dag_id = "d", .from_date = day(1), .to_date = day(1)}});
  EXPECT_EQ(running(), "");
  ask(CreateBackfill{{.dag_id = "d", .from_date = day(1), .to_date = day(1), .ignores_pause = true}});
  EXPECT_EQ(running(), "new@1");
}

TEST_F(Backfills, OneWithTooManyTaskInstancesIsRefused) {
  Json tasks;
  for (int number = 0; number < 2000; ++number) tasks.push_back({{"task_id", std::to_string(number)}});
  given(1, R"("start_date": "2030-01-01T00:00:00Z", "tasks": )" + to_text(tasks));
  const Answer answer = ask(CreateBackfill{{.dag_id = "d", .from_date = day(-1100), .to_date = day(0)}});
  EXPECT_EQ(answer.refusal.value().cause, "the backfill has more than 2000000 task instances");
}

TEST_F(Backfills, AClearedRunOfACancelledOneRunsAlone) {
  given(20, ended_dag);
  ask(CreateBackfill{{.dag_id = "d", .from_date = day(1), .to_date = day(3), .max_active_runs = 1}});
  ask(CancelBackfill{1});
  end("a@1");
  ask(ClearTasks{{{run_on(3), {"a"}}}});
  end("a@3");
  EXPECT_EQ(runs(), "success failed success");
}

TEST_F(Backfills, ExistingRunsAreRepeatedOnlyAsAsked) {
  given(2, R"("tasks": [{"task_id": "a"}])");
  end("a@1");
  fail("a@2");
  const std::pair<Reprocess, size_t> cases[] = {
      {Reprocess::None, 0}, {Reprocess::Failed, 1}, {Reprocess::Completed, 2}};
  for (const auto& [reprocess, repeated] : cases) {
    const Backfill backfill{.dag_id = "d", .from_date = day(1), .to_date = day(9), .reprocess = reprocess};
    EXPECT_EQ(ask(CreateBackfill{backfill, true}).value["runs"].size(), repeated);
  }
  EXPECT_EQ(runs(), "success failed");
}

}  // namespace
}  // namespace etesian
