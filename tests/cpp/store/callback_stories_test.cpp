#include "story.hpp"

// What the core asks of Python besides tasks: SLAs, deadlines and custom timetables.
namespace etesian {
namespace {

using namespace std::chrono_literals;

class LateStory : public Story {
 protected:
  /// The calls that have been owed for a day's run, with their tasks: "late:a,b".
  std::string calls_on(int number) {
    Names callbacks;
    for (const Callback& callback : world.store.callbacks(run_on(number))) {
      const Names task_ids = Json::parse(callback.details).at("task_ids").get<Names>();
      callbacks.push_back(fmt::format("{}:{}", callback.name, fmt::join(task_ids, ",")));
    }
    return fmt::format("{}", fmt::join(callbacks, " "));
  }
};

constexpr const char* with_slas = R"("callbacks": {"sla_miss": ["late"]}, "tasks": [
    {"task_id": "a", "sla": 46800}, {"task_id": "b", "sla": 46800, "email": ["x@example.com"]},
    {"task_id": "c", "sla": 50400}])";

TEST_F(LateStory, TasksWithOneSlaAreReportedTogetherAndOnce) {
  given(1, with_slas);
  end("a@1");
  pass(59min);
  EXPECT_EQ(calls_on(1), "");
  pass(1min);
  EXPECT_EQ(calls_on(1), "late:b email_on_sla_miss:b");
  restart();
  end("c@1", {Ending::Skipped});
  pass(2h);
  EXPECT_EQ(calls_on(1), "late:b email_on_sla_miss:b");
}

TEST_F(LateStory, AnSlaIsJudgedByWhenTheTaskEnded) {
  given(1, with_slas);
  world.now += 3h;
  happen({World::Report{processes.at("a@1").attempt_id, {.outcome = Ending::Success, .ended_at = day(1) + 14h}},
          World::Report{processes.at("b@1").attempt_id, {.outcome = Ending::Success, .ended_at = day(1) + 13h}},
          World::Report{processes.at("c@1").attempt_id, {.outcome = Ending::Failed, .ended_at = day(1) + 13h}}});
  EXPECT_THAT(calls_on(1), ::testing::AnyOf("late:a late:c", "late:c late:a"));
}

TEST_F(LateStory, EveryOverdueRunButTheDagsFirstIsReported) {
  given(2, R"("callbacks": {"sla_miss": ["late"]}, "tasks": [{"task_id": "a", "sla": 60}])");
  EXPECT_EQ(calls_on(1), "");
  EXPECT_EQ(calls_on(2), "late:a");
  world.now += std::chrono::days(2);
  restart();
  EXPECT_EQ(calls_on(3), "late:a");
  EXPECT_EQ(calls_on(4), "late:a");
}

TEST_F(LateStory, OnlySuccessInTimeMeetsADeadline) {
  given(3, R"("deadlines": [{"reference": "queued_at", "interval": 600, "callback": "page"}],
              "tasks": [{"task_id": "a"}])");
  end("a@1");
  fail("a@2");
  ask(ClearTasks{{{run_on(1), {"a"}}}});
  restart();
  pass(10min);
  EXPECT_EQ(calls_on(1), "");
  EXPECT_EQ(calls_on(2), "page:");
  EXPECT_EQ(calls_on(3), "page:");
}

TEST_F(LateStory, AComputedDeadlineIsAskedForAtEachQueueing) {
  given(1, R"("deadlines": [{"reference": "queued_at", "callback": "page", "is_computed": true}],
              "tasks": [{"task_id": "a"}])");
  restart();
  end("deadline_time@1", {.outcome = Ending::Success, .due_at = day(1) + 13h});
  fail("a@1");
  ask(ClearTasks{{{run_on(1), {"a"}}}});
  end("deadline_time@1", {.outcome = Ending::Success, .due_at = day(1) + 14h});
  restart();
  pass(119min);
  EXPECT_EQ(running(), "a@1");
  pass(1min);
  EXPECT_EQ(running(), "a@1 page@1");
}

TEST_F(LateStory, AClearRestartsADeadlineThatCountsFromQueueing) {
  given(1, R"("deadlines": [{"reference": "queued_at", "interval": 600, "callback": "page"}],
              "tasks": [{"task_id": "a"}])");
  fail("a@1");
  pass(9min);
  ask(ClearTasks{{{run_on(1), {"a"}}}});
  pass(9min);
  EXPECT_EQ(calls_on(1), "");
  pass(1min);
  EXPECT_EQ(calls_on(1), "page:");
}

class TimetableStory : public Story {
 protected:
  void SetUp() override {
    given(1, R"("schedule": {"kind": "custom", "summary": "Mine"}, "catchup": false, "tasks": [{"task_id": "a"}])");
    restart_core();
  }

  void restart_core() {
    core.emplace(world.store, CoreOptions{.nonce = fmt::format("own{}", ++cores)});
    settle(core->start(world.now));
  }

  void settle(std::optional<Step> step) {
    for (; step; step = core->advance(world.now)) {
      world.store.apply(step->changes);
      questions.insert(questions.end(), step->questions.begin(), step->questions.end());
    }
  }

  void answer(size_t question, const TimetableResult& foresight) {
    settle(core->timetable_answered(questions.at(question), foresight, world.now));
  }
  void move_to(Instant time) {
    world.now = time;
    settle(Step{});
  }
  static TimetableResult on(int number) { return {{{{day(number), day(number)}, day(number)}}}; }

  std::optional<Core> core;
  std::vector<TimetableQuestion> questions;
  int cores = 0;
};

TEST_F(TimetableStory, ARunThatComesDueWhileAQuestionIsOutIsMade) {
  answer(0, on(2));
  move_to(day(2) - 1s);
  ASSERT_EQ(questions.size(), 2U);
  EXPECT_EQ(core->next_wake(), day(2));
  world.now = day(2) + 1s;
  answer(1, on(3));
  EXPECT_EQ(runs(), "running");
  EXPECT_EQ(questions.back().query.last, (Interval{day(2), day(2)}));
}

TEST_F(TimetableStory, AnOvertakenAnswerMakesNoRun) {
  restart_core();
  answer(0, on(1));
  EXPECT_EQ(runs(), "");
  answer(1, on(1));
  answer(1, on(1));
  EXPECT_EQ(runs(), "running");
}

TEST_F(TimetableStory, AFaultIsStoredUntilAnAnswerComes) {
  answer(0, {.error = Diagnostic{.cause = "it raised"}});
  EXPECT_EQ(world.store.dag_status("d")->timetable_error->cause, "it raised");
  EXPECT_EQ(core->next_wake(), world.now + 30s);
  move_to(world.now + 30s);
  answer(1, on(2));
  EXPECT_FALSE(world.store.dag_status("d")->timetable_error);
  EXPECT_EQ(world.store.dag_status("d")->foreseen, on(2).runs.front());
}

}  // namespace
}  // namespace etesian
