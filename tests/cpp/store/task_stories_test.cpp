#include "story.hpp"

namespace etesian {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Tasks = Story;
using Limits = Story;
using Sensors = Story;

TEST_F(Tasks, AFailureIsRetriedAfterItsDelayAndThenBlocksWhatFollows) {
  given(1, R"("tasks": [{"task_id": "a", "retries": 1, "retry_delay": 60}, {"task_id": "b", "upstream": ["a"]}])");
  fail("a@1");
  pass(59s);
  restart();
  EXPECT_EQ(tasks_on(1), "a=up_for_retry b=none");
  pass(1s);
  fail("a@1");
  EXPECT_EQ(tasks_on(1), "a=failed b=upstream_failed");
  EXPECT_EQ(runs(), "failed");
}

TEST_F(Tasks, ThoseJudgedTogetherDoNotSeeEachOthersVerdicts) {
  given(1, R"("tasks": [{"task_id": "a"}, {"task_id": "b", "upstream": ["a", "f"], "trigger_rule": "one_success"},
                        {"task_id": "f"}, {"task_id": "t", "upstream": ["a", "b"]}])");
  fail("f@1");
  end("a@1", {Ending::Skipped});
  EXPECT_EQ(tasks_on(1), "a=skipped b=upstream_failed f=failed t=skipped");
}

TEST_F(Tasks, OneThatWasRecordedButNeverStartedSpendsNoTry) {
  given(1, R"("max_active_tasks": 2, "tasks": [{"task_id": "a"}, {"task_id": "b"}, {"task_id": "c"}])");
  restart();
  for (const char* name : {"a@1", "b@1"}) end(name, {Ending::NotStarted});
  EXPECT_EQ(processes.at("a@1").task.value().try_number, 1);
  for (const char* name : {"a@1", "b@1", "c@1"}) end(name);
  EXPECT_EQ(runs(), "success");
  EXPECT_TRUE(world.core().is_idle());
}

TEST_F(Tasks, ADeathReportedTwiceCountsOnce) {
  given(1, R"("tasks": [{"task_id": "a", "retries": 2, "callbacks": {"retry": ["warn"], "failure": ["alert"]}}])");
  const World::Report death{processes.at("a@1").attempt_id, {Ending::Interrupted}};
  end("a@1", death.outcome);
  pass(2s);
  happen({death});
  EXPECT_EQ(running(), "a@1 warn@1");
  EXPECT_EQ(processes.at("a@1").task.value().try_number, 2);
  EXPECT_EQ(world.store.callbacks(run_on(1)).size(), 1);
}

TEST_F(Tasks, ACallbackIsMadeAgainAfterACrashAndCanBeRetried) {
  given(1, R"("callbacks": {"failure": ["page"]}, "tasks": [{"task_id": "a", "callbacks": {"failure": ["x", "y"]}}])");
  fail("a@1");
  pass(1min);
  restart();
  end("x@1", {Ending::Interrupted});
  fail("x@1");
  EXPECT_EQ(running(), "y@1");
  end("y@1");
  end("page@1");
  ask(RetryCallback{world.store.callbacks(run_on(1)).front().id});
  EXPECT_EQ(running(), "x@1");
}

TEST_F(Tasks, ABranchsDecisionOutlivesAClearOfWhatItSkipped) {
  given(1, R"("tasks": [{"task_id": "fork"}, {"task_id": "left", "upstream": ["fork"]}])");
  end("fork@1", {.outcome = Ending::Success, .skip = {"left"}});
  ask(ClearTasks{{{run_on(1), {"left"}}}});
  EXPECT_EQ(tasks_on(1), "fork=success left=skipped");
  ask(ClearTasks{{{run_on(1), {"fork", "left"}}}});
  end("fork@1");
  EXPECT_EQ(running(), "left@1");
}

TEST_F(Tasks, ABranchThatIsClearedAndThenMarkedKeepsItsDecision) {
  given(1, R"("tasks": [{"task_id": "fork"}, {"task_id": "left", "upstream": ["fork"]}])");
  end("fork@1", {.outcome = Ending::Success, .skip = {"left"}});
  ask(SetPaused{"d", true});
  ask(ClearTasks{{{run_on(1), {"fork", "left"}}}});
  ask(MarkTasks{{{{run_on(1), {"fork"}}, TaskState::Success}}});
  ask(SetPaused{"d", false});
  EXPECT_EQ(tasks_on(1), "fork=success left=skipped");
}

TEST_F(Tasks, AChildThatABranchGainsAfterItsChoiceIsSkipped) {
  constexpr const char* tasks = R"("tasks": [{{"task_id": "fork"}}, {{"task_id": "keep", "upstream": ["fork"]}},
      {{"task_id": "{}", "upstream": ["fork"]}}])";
  const Outcome choice{
      .outcome = Ending::Success, .xcoms = {{"skipmixin_key", R"({"followed": ["keep"]})"}}, .skip = {"wipe"}};
  given(2, fmt::format(tasks, "wipe"));
  end("fork@1", choice);
  load(fmt::format(tasks, "wipe_all"));
  end("fork@2", choice);
  EXPECT_EQ(running(), "keep@1 keep@2");
}

TEST_F(Tasks, ARetryPolicysDelayOutlastsARestartAndAnEditButNotItsTry) {
  given(1, R"("tasks": [{"task_id": "a", "retries": 5, "retry_delay": 60, "max_retry_delay": 60}])");
  end("a@1", {.retry_decision = RetryDecision{RetryAction::Retry, 1h}});
  restart();
  load(R"("tasks": [{"task_id": "a", "retries": 5, "retry_delay": 90}])");
  pass(59min);
  EXPECT_EQ(running(), "");
  pass(1min);
  end("a@1", {.retry_decision = RetryDecision{RetryAction::Default, 1h}});
  pass(90s);
  end("a@1", {.retry_decision = RetryDecision{RetryAction::Fail}});
  EXPECT_EQ(tasks_on(1), "a=failed");
}

TEST_F(Tasks, AnEditedDelayReachesARetryThatIsWaiting) {
  given(1, R"("tasks": [{"task_id": "a", "retries": 1, "retry_delay": 7200}])");
  fail("a@1");
  pass(1min);
  load(R"("tasks": [{"task_id": "a", "retries": 1, "retry_delay": 90}])");
  pass(29s);
  EXPECT_EQ(running(), "");
  pass(1s);
  EXPECT_EQ(running(), "a@1");
}

TEST_F(Tasks, ACallbackThatCannotStartWaitsForItsDagToLoadUnlessItsRunIsDeleted) {
  constexpr const char* members = R"("tasks": [{"task_id": "a", "callbacks": {"failure": ["alert"]}}])";
  given(2, members);
  for (const char* name : {"a@1", "a@2"}) fail(name);
  load(members, false);
  for (const char* name : {"alert@1", "alert@2"}) end(name, {Ending::NotStarted});
  pass(1h);
  EXPECT_EQ(running(), "");
  EXPECT_FALSE(ask(DeleteRun{run_on(1)}).refusal);
  load(members);
  EXPECT_EQ(running(), "alert@2");
}

TEST_F(Tasks, OneClearedWhileRunningStartsAgainOnlyOnceItHasEnded) {
  given(1, R"("tasks": [{"task_id": "a"}])");
  ask(ClearTasks{{{run_on(1), {"a"}}}});
  EXPECT_THAT(last_turn.stops, ElementsAre(processes.at("a@1").attempt_id));
  EXPECT_EQ(tasks_on(1), "a=restarting");
  end("a@1");
  EXPECT_EQ(processes.at("a@1").task.value().try_number, 2);
}

TEST_F(Tasks, ResumeRerunsWhatFailedAndWhatThatBlocked) {
  given(1, R"("tasks": [{"task_id": "a"}, {"task_id": "b"}, {"task_id": "c", "upstream": ["a", "b"]},
                        {"task_id": "report", "upstream": ["b"], "trigger_rule": "all_done"}])");
  end("a@1");
  fail("b@1");
  end("report@1");
  EXPECT_EQ(to_text(ask(ResumeRun{run_on(1)}).value), R"(["b","c"])");
  end("b@1");
  end("c@1");
  EXPECT_EQ(runs(), "success");
}

TEST_F(Tasks, MarkingSuccessLetsWhatWasBlockedRun) {
  given(1, R"("tasks": [{"task_id": "a"}, {"task_id": "b", "upstream": ["a"]}])");
  fail("a@1");
  ask(MarkTasks{{Mark{{run_on(1), {"a"}}, TaskState::Success}}});
  EXPECT_EQ(running(), "b@1");
}

TEST_F(Tasks, MarkingKeepsTheTimesOfWhatHasFinished) {
  given(1, R"("dialect": 2, "tasks": [{"task_id": "a"}])");
  const Instant began = world.now;
  pass(1min);
  end("a@1");
  for (const Command& mark : {Command(MarkTasks{{Mark{{run_on(1), {"a"}}, TaskState::Failed}}}),
                              Command(MarkRun{run_on(1), RunState::Success})}) {
    pass(1h);
    ask(mark);
    EXPECT_EQ(last_turn.overruled.at(0).start_date, began);
    EXPECT_EQ(last_turn.overruled.at(0).end_date, began + 1min);
    EXPECT_EQ(world.store.run(run_on(1)).value().end_date, began + 1min);
  }
}

TEST_F(Tasks, OnlyInDialect2DoesMarkingARunASuccessMarkEveryTask) {
  constexpr const char* members = R"("dialect": {}, "tasks": [{{"task_id": "bad"}}, {{"task_id": "busy"}},
      {{"task_id": "next", "upstream": ["busy"]}}])";
  given(2, fmt::format(members, 3));
  fail("bad@1");
  fail("bad@2");
  ask(MarkRun{run_on(1), RunState::Success});
  EXPECT_EQ(tasks_on(1), "bad=failed busy=success next=skipped");
  load(fmt::format(members, 2));
  ask(MarkRun{run_on(2), RunState::Success});
  EXPECT_EQ(tasks_on(2), "bad=success busy=success next=success");
  EXPECT_EQ(runs(), "success success");
}

TEST_F(Tasks, MarkingSuccessRerunsAFailedSetupThatWhatWasBlockedNeeds) {
  given(1, R"("tasks": [{"task_id": "a"}, {"task_id": "create", "is_setup": true},
      {"task_id": "work", "upstream": ["a", "create"]}])");
  fail("a@1");
  fail("create@1");
  ask(MarkTasks{{{{run_on(1), {"a"}}, TaskState::Success}}});
  EXPECT_EQ(running(), "create@1");
}

TEST_F(Tasks, ARuleEndsATaskWhoseSetupIsUnfinishedButDoesNotStartIt) {
  given(1, R"("tasks": [{"task_id": "setup", "is_setup": true}, {"task_id": "near", "upstream": ["setup"]},
      {"task_id": "other"}, {"task_id": "ended", "upstream": ["near", "other"], "trigger_rule": "all_failed"},
      {"task_id": "held", "upstream": ["near", "other"], "trigger_rule": "one_success"}])");
  end("other@1");
  EXPECT_EQ(tasks_on(1), "ended=skipped held=none near=none other=success setup=running");
  fail("setup@1");
  EXPECT_EQ(tasks_on(1), "ended=skipped held=upstream_failed near=upstream_failed other=success setup=failed");
}

TEST_F(Tasks, FailFastStopsAllButTheTeardowns) {
  given(1, R"("fail_fast": true, "tasks": [{"task_id": "a"}, {"task_id": "b"}, {"task_id": "c", "upstream": ["b"]},
      {"task_id": "tidy", "upstream": ["c"], "is_teardown": true, "trigger_rule": "all_done_setup_success"}])");
  fail("a@1");
  EXPECT_THAT(last_turn.stops, ElementsAre(processes.at("b@1").attempt_id));
  EXPECT_EQ(tasks_on(1), "a=failed b=failed c=skipped tidy=running");
}

TEST_F(Limits, ATaskDroppedWhileRunningKeepsItsSlotUntilItEnds) {
  ask(SetPools{{{"one", 1}}});
  given(1, R"("tasks": [{"task_id": "old", "pool": "one"}])");
  load(R"("tasks": [{"task_id": "new", "pool": "one"}])");
  restart();
  EXPECT_EQ(running(), "old@1");
  end("old@1");
  EXPECT_EQ(running(), "new@1");
}

TEST_F(Limits, AMissingPoolHoldsUpOnlyItsOwnTasks) {
  given(1, R"("tasks": [{"task_id": "a", "pool": "later", "priority_weight": 9}, {"task_id": "b"}])");
  EXPECT_EQ(running(), "b@1");
  ask(SetPools{{{"later", 1}}});
  EXPECT_EQ(running(), "a@1 b@1");
}

TEST_F(Limits, WeightComesFirstAndThenTheOlderRun) {
  ask(SetPools{{{"default_pool", 1}}});
  given(2, R"("tasks": [{"task_id": "light"}, {"task_id": "heavy", "priority_weight": 2}])");
  for (const char* name : {"heavy@1", "heavy@2", "light@1", "light@2"}) {
    ASSERT_EQ(running(), name);
    end(name);
  }
}

TEST_F(Limits, MaxActiveTasksSpansRunsOnlyInDialect2) {
  given(2, R"("dialect": 2, "max_active_tasks": 1, "tasks": [{"task_id": "a"}])");
  EXPECT_EQ(running(), "a@1");
  load(R"("dialect": 3, "max_active_tasks": 1, "tasks": [{"task_id": "a"}])");
  EXPECT_EQ(running(), "a@1 a@2");
}

Outcome waiting_for(Names task_ids, Instant date, Sensor sensor = {}) {
  return {.outcome = Ending::Wait,
          .wait = Condition{.kind = Awaited::External,
                            .sensor = sensor,
                            .dag_id = "source",
                            .logical_dates = {date},
                            .task_ids = std::move(task_ids),
                            .allowed_states = {"success"},
                            .check_existence = true}};
}
constexpr const char* source_dag =
    R"("dag_id": "source", "schedule": {"kind": "none"}, "tasks": [{"task_id": "load"}])";

TEST_F(Limits, ADeferredTaskHoldsASlotOnlyIfItsPoolSaysSo) {
  load(source_dag);
  ask(SetPools{{{.name = "default_pool", .slots = 1, .include_deferred = true}}});
  given(2, R"("tasks": [{"task_id": "a"}])");
  end("a@1", waiting_for({"load"}, day(1), {.mode = SensorMode::Deferred}));
  EXPECT_EQ(running(), "");
  ask(SetPools{{{.name = "default_pool", .slots = 1}}});
  EXPECT_EQ(running(), "a@2");
}

TEST_F(Sensors, TheyLeaveRoomForWhatTheyWaitForAndWakeWithoutATimer) {
  load(source_dag);
  given(4, R"("tasks": [{"task_id": "wait"}])");
  for (const char* name : {"wait@1", "wait@2", "wait@3", "wait@4"}) end(name, waiting_for({"load"}, day(1)));
  ask(TriggerRun{.dag_id = "source", .logical_date = day(1)});
  end("load@1");
  EXPECT_EQ(runs(), "success success success success");
}

TEST_F(Sensors, AMistypedTaskFailsAtOnceButAMissingRunIsAwaited) {
  load(source_dag);
  given(2, R"("tasks": [{"task_id": "wait"}])");
  end("wait@1", waiting_for({"laod"}, day(1)));
  end("wait@2", waiting_for({"load"}, day(2)));
  EXPECT_EQ(runs(), "failed running");
  EXPECT_THAT(world.store.task(run_on(1), "wait").value().error, HasSubstr("no task 'laod'; did you mean 'load'?"));
}

TEST_F(Sensors, ATimeoutIsNotRetriedAndSurvivesARestart) {
  load(source_dag);
  given(2, R"("tasks": [{"task_id": "wait", "retries": 3}])");
  end("wait@1", waiting_for({"load"}, day(1), {.timeout = 10min}));
  end("wait@2", waiting_for({"load"}, day(2), {.timeout = 10min, .soft_fail = true}));
  pass(9min);
  restart();
  EXPECT_EQ(runs(), "running running");
  pass(1min);
  EXPECT_EQ(tasks_on(1), "wait=failed");
  EXPECT_EQ(tasks_on(2), "wait=skipped");
}

TEST_F(Sensors, ARescheduledOneStartsAfreshAfterAnEditOrIfItsConditionCanChange) {
  load(source_dag);
  given(2, R"("tasks": [{"task_id": "wait"}])");
  const Outcome fixed = waiting_for({"load"}, day(1), {.mode = SensorMode::Reschedule, .timeout = 10min});
  Outcome changing = fixed;
  changing.wait.value().can_change = true;
  end("wait@1", fixed);
  end("wait@2", changing);
  pass(1min);
  EXPECT_EQ(running(), "wait@2");
  load(R"("tasks": [{"task_id": "wait", "retries": 1}])");
  EXPECT_EQ(running(), "wait@1 wait@2");
  end("wait@1", fixed);
  pass(9min);
  EXPECT_EQ(tasks_on(1), "wait=failed");
  EXPECT_EQ(world.store.task(run_on(1), "wait").value().try_number, 1);
}

TEST_F(Sensors, ARescheduledOnesTimeoutSpansItsTriesUntilItIsCleared) {
  load(source_dag);
  given(1, R"("tasks": [{"task_id": "wait", "retries": 3, "retry_delay": 60}])");
  Outcome waiting = waiting_for({"load"}, day(1), {.mode = SensorMode::Reschedule, .timeout = 10min});
  waiting.wait.value().failed_states = {"failed"};
  end("wait@1", waiting);
  pass(6min);
  ask(TriggerRun{.dag_id = "source", .logical_date = day(1)});
  fail("load@1");
  EXPECT_EQ(tasks_on(1), "wait=up_for_retry");
  ask(ResumeRun{run_on(1, "source")});
  pass(1min);
  end("wait@1", waiting);
  restart();
  pass(3min - 1s);
  EXPECT_EQ(tasks_on(1), "wait=up_for_reschedule");
  pass(1s);
  EXPECT_EQ(tasks_on(1), "wait=failed");

  ask(ClearTasks{{{run_on(1), {"wait"}}}});
  end("wait@1", waiting);
  pass(10min - 1s);
  EXPECT_EQ(tasks_on(1), "wait=up_for_reschedule");
}

TEST_F(Sensors, ARescheduledOneDoesNotTimeOutDuringAPause) {
  load(source_dag);
  given(1, R"("tasks": [{"task_id": "wait"}])");
  end("wait@1", waiting_for({"load"}, day(1), {.mode = SensorMode::Reschedule, .timeout = 10min}));
  ask(SetPaused{"d", true});
  pass(1h);
  ask(TriggerRun{.dag_id = "source", .logical_date = day(1)});
  end("load@1");
  EXPECT_EQ(tasks_on(1), "wait=up_for_reschedule");
  ask(SetPaused{"d", false});
  EXPECT_EQ(tasks_on(1), "wait=success");
}

TEST_F(Sensors, TheyWeighEveryInstanceOfAGroupThatTheRunHas) {
  given(1, R"("dag_id": "source", "groups": [{"id": "g"}], "tasks": [{"task_id": "load", "group": "g", "length": 3},
      {"task_id": "later", "group": "g", "start_date": "2024-02-01T00:00:00Z"}])");
  load(R"("tasks": [{"task_id": "wait"}])");
  Outcome on_group = waiting_for({}, day(1));
  on_group.wait.value().group_id = "g";
  on_group.wait.value().allowed_states = {"success", "failed"};
  end("wait@1", on_group);
  fail("load[0]@1");
  end("load[1]@1");
  EXPECT_EQ(tasks_on(1), "wait=running");
  end("load[2]@1");
  EXPECT_EQ(tasks_on(1), "wait=success");
}

TEST_F(Sensors, OneSkippedInstanceCountsOnlyIfItsStateIsListed) {
  given(1, R"("dag_id": "source", "tasks": [{"task_id": "load", "length": 2}])");
  end("load[0]@1", {Ending::Skipped});
  end("load[1]@1");
  load(R"("tasks": [{"task_id": "lenient"}, {"task_id": "strict"}])");
  Outcome waiting = waiting_for({"load"}, day(1));
  end("lenient@1", waiting);
  waiting.wait.value().failed_states = {"skipped"};
  end("strict@1", waiting);
  EXPECT_EQ(tasks_on(1), "lenient=success strict=failed");
}

TEST_F(Sensors, InDialect3ATriggeredRunIsAwaitedPastTheExecutionTimeoutAndRetried) {
  load(source_dag);
  given(2, R"("tasks": [{"task_id": "wait", "timeout": 60, "retries": 1}])");
  ask(TriggerRun{.dag_id = "source", .run_id = "child", .logical_date = day(1)});
  Condition child{.kind = Awaited::Run, .dag_id = "source", .run_id = "child", .failed_states = {"failed"}};
  end("wait@1", {.outcome = Ending::Wait, .wait = child});
  child.sensor.mode = SensorMode::Deferred;
  end("wait@2", {.outcome = Ending::Wait, .wait = child});
  pass(2min);
  EXPECT_EQ(tasks_on(1) + " " + tasks_on(2), "wait=running wait=deferred");
  fail("load@1");
  EXPECT_EQ(tasks_on(1) + " " + tasks_on(2), "wait=up_for_retry wait=up_for_retry");
}

TEST_F(Sensors, TheLateNoticeOfAnEarlierPokeIsIgnored) {
  given(1, R"("tasks": [{"task_id": "poke"}])");
  const std::string first = processes.at("poke@1").attempt_id;
  end("poke@1", {.outcome = Ending::Reschedule, .reschedule_at = world.now + 1min});
  pass(1min);
  happen({World::Report{first, {Ending::Failed}}});
  end("poke@1");
  EXPECT_EQ(runs(), "success");
  EXPECT_EQ(world.store.task(run_on(1), "poke").value().try_number, 1);
}

}  // namespace
}  // namespace etesian
