// The real Scheduler, Executor and store, on a backend that starts no process.
#include "scheduler/scheduler.hpp"

#include <gmock/gmock.h>

#include "base/text.hpp"
#include "ops/opening.hpp"
#include "ops/wiring.hpp"

namespace etesian {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

/// What a backend keeps when its scheduler is gone, as a runner's journal or a cluster would.
struct Jobs {
  struct Job {
    TaskInstance task;
    std::optional<JobResult> result;
  };
  /// By attempt id, until the result is acknowledged.
  std::map<std::string, Job> kept;
  /// Each call of a backend, with what was committed then: "start a: running, try 1".
  Names calls;
};

class FakeBackend final : public ExecutorBackend {
 public:
  /// `committed` is a connection of its own, so it sees nothing of a turn that is still open.
  FakeBackend(EventLoop& loop, Jobs& jobs, Store& committed) : loop_(loop), jobs_(jobs), committed_(committed) {}

  bool accepts(const Launch& /*launch*/) const override { return true; }
  bool is_remote() const override { return false; }
  void start(const Launch& launch, JobSpec /*spec*/, JobHandlers handlers) override {
    jobs_.kept[launch.attempt_id] = {launch.task.value()};
    running_[launch.attempt_id] = std::move(handlers);
    record("start", launch.attempt_id);
  }
  void stop(const std::string& attempt_id) override { record("stop", attempt_id); }
  AttemptStatus status(const std::string& attempt_id) override {
    if (running_.contains(attempt_id)) return AttemptStatus::Running;
    return jobs_.kept.contains(attempt_id) ? AttemptStatus::Ended : AttemptStatus::Unknown;
  }
  void recover(std::map<std::string, JobHandlers>& open) override {
    for (const auto& [id, job] : jobs_.kept) running_.insert(open.extract(id));
    poll();
  }
  void poll() override {
    for (const auto& [id, job] : jobs_.kept) {
      if (!job.result || !running_.contains(id)) continue;
      loop_.post([tell = running_.extract(id).mapped().on_result, result = *job.result] { tell(result); });
    }
  }
  void forget(const std::string& attempt_id) override {
    if (std::exchange(loses_the_database, false)) throw StoreFailure("the database has gone");
    record("forget", attempt_id);
  }
  void acknowledge(const std::string& attempt_id) override {
    record("acknowledge", attempt_id);
    jobs_.kept.erase(attempt_id);
  }

  /// Fails the next transaction that stores a result.
  bool loses_the_database = false;

 private:
  void record(std::string_view call, const std::string& attempt_id) {
    const TaskInstance& task = jobs_.kept.at(attempt_id).task;
    const auto stored = committed_.instance({task.dag_id, task.run_id}, task.task_id, -1).value_or(TaskInstance{});
    jobs_.calls.push_back(
        fmt::format("{} {}: {}, try {}", call, task.task_id, name_of(stored.state), stored.try_number));
  }

  EventLoop& loop_;
  Jobs& jobs_;
  Store& committed_;
  std::map<std::string, JobHandlers> running_;
};

/// One life of a scheduler. Nothing in it outlasts a crash.
struct Life {
  Life(const Settings& its_settings, Jobs& jobs, Store& committed) : settings(its_settings) {
    auto fake = std::make_unique<FakeBackend>(wiring.loop, jobs, committed);
    backend = fake.get();
    wiring.backends.add(std::move(fake));
    scheduler.emplace(wiring.loop, settings, store, wiring.helpers, wiring.backends, executor,
                      SchedulerOptions{.on_trouble = [this](const auto& trouble) {
                        troubles.push_back(trouble ? trouble->cause : "over");
                      }});
  }

  const Settings& settings;
  Store store = open_store(settings, Sees::RealRuns);
  Wiring wiring{settings, store, Wiring::For::Service};
  Executor executor = wiring.make_executor({.is_service = true});
  FakeBackend* backend = nullptr;
  Names troubles;
  std::optional<Scheduler> scheduler;
};

class SchedulerStory : public ::testing::Test {
 protected:
  ~SchedulerStory() override {
    life.reset();
    remove_all(home);
  }

  /// Stores the DAG "d" with these tasks, and triggers its run "r".
  void given(std::string_view tasks) {
    const Json document{{"format", 1}, {"dag_id", "d"}, {"dialect", 3}, {"tasks", Json::parse(tasks)}};
    committed.put_dag(parse_dag(document, "v1").value(), to_text(document));
    committed.apply({.dags = {{.dag_id = "d", .version = "v1"}}});
    restart();
    ask(TriggerRun{.dag_id = "d", .run_id = "r"});
  }

  void restart() {
    life.emplace(settings, jobs, committed);
    settle();
  }

  void ask(const Command& command) {
    life->scheduler->submit(command, [](const Answer& answer) { EXPECT_FALSE(answer.refusal); });
    settle();
  }

  /// Ends the task's job, whether or not a scheduler is there to hear of it.
  void end(const std::string& task_id, Ending ending = Ending::Success) {
    for (auto& [id, job] : jobs.kept) {
      if (job.task.task_id == task_id) job.result = JobResult{ending};
    }
    if (!life) return;
    life->wiring.backends.poll();
    settle();
  }

  /// Runs the loop until two more turns have committed. What the first posts is in the second.
  void settle() {
    for (int turn = 0; turn < 2; ++turn) {
      bool is_committed = false;
      life->scheduler->commit([] { return Changes{}; }, [&] { is_committed = true; });
      life->wiring.loop.run_until([&] { return is_committed; });
    }
  }

  /// Those since the last look, once there are `count`: under load, a scheduler spreads its work over more turns.
  Names calls(size_t count) {
    const Instant give_up = clock_now() + std::chrono::seconds(30);
    life->wiring.loop.run_until([&] { return jobs.calls.size() >= count || clock_now() > give_up; });
    return std::exchange(jobs.calls, {});
  }

  RunState final_state() {
    const Instant give_up = clock_now() + std::chrono::seconds(30);
    life->wiring.loop.run_until([&] { return life->scheduler->is_idle() || clock_now() > give_up; });
    return committed.run({"d", "r"}).value().state;
  }

  const Path home = std::filesystem::temp_directory_path() / ("etesian-scheduler-" + random_id());
  const Settings settings{{{"AIRFLOW_HOME", home}}};
  Store committed = open_store(settings, Sees::RealRuns);
  Jobs jobs;
  std::optional<Life> life;
};

TEST_F(SchedulerStory, AChainRunsInOrderAndEachTaskStartsAfterItsCommit) {
  given(R"([{"task_id": "a"}, {"task_id": "b", "upstream": ["a"]}])");
  EXPECT_THAT(calls(1), ElementsAre("start a: running, try 1"));
  end("a");
  EXPECT_THAT(calls(3), ::testing::UnorderedElementsAre("forget a: running, try 1", "start b: running, try 1",
                                                        "acknowledge a: success, try 1"));
  end("b");
  EXPECT_EQ(final_state(), RunState::Success);
  EXPECT_THAT(jobs.kept, IsEmpty());
}

TEST_F(SchedulerStory, AClearStopsARunningAttemptAndStartsTheNextOnlyOnceThatHasEnded) {
  given(R"([{"task_id": "a"}])");
  EXPECT_THAT(calls(1), ElementsAre("start a: running, try 1"));
  ask(ClearTasks{{{.run = {"d", "r"}, .task_ids = {"a"}}}});
  EXPECT_THAT(calls(1), ElementsAre(::testing::StartsWith("stop a")));
  end("a", Ending::Failed);
  EXPECT_THAT(calls(3), ::testing::Contains("start a: running, try 2"));
  end("a");
  EXPECT_EQ(final_state(), RunState::Success);
}

TEST_F(SchedulerStory, AFailedTaskIsRetriedUntilItsTriesAreSpent) {
  given(R"([{"task_id": "a", "retries": 1, "retry_delay": 0.05}])");
  EXPECT_THAT(calls(1), ElementsAre("start a: running, try 1"));
  end("a", Ending::Failed);
  EXPECT_THAT(calls(3), ::testing::Contains("start a: running, try 2"));
  end("a", Ending::Failed);
  EXPECT_THAT(calls(2), ElementsAre("forget a: running, try 2", "acknowledge a: failed, try 2"));
  EXPECT_EQ(final_state(), RunState::Failed);
}

TEST_F(SchedulerStory, ANewSchedulerTakesUpOpenAttemptsAndStartsNoneTwice) {
  given(R"([{"task_id": "ends"}, {"task_id": "goes_on"}])");
  EXPECT_EQ(calls(2).size(), 2U);
  life.reset();
  end("ends");
  restart();
  EXPECT_THAT(calls(2), ElementsAre("forget ends: running, try 1", "acknowledge ends: success, try 1"));
  end("goes_on");
  EXPECT_EQ(final_state(), RunState::Success);
  EXPECT_THAT(calls(2), ElementsAre("forget goes_on: running, try 1", "acknowledge goes_on: success, try 1"));
}

TEST_F(SchedulerStory, AnAttemptThatNoBackendKnowsStartsAgainAsTheSameTry) {
  given(R"([{"task_id": "a"}])");
  EXPECT_THAT(calls(1), ElementsAre("start a: running, try 1"));
  life.reset();
  jobs.kept.clear();
  restart();
  EXPECT_THAT(calls(1), ElementsAre("start a: running, try 1"));
}

TEST_F(SchedulerStory, AResultIsAcknowledgedOnlyOnceItIsStored) {
  given(R"([{"task_id": "a"}])");
  EXPECT_THAT(calls(1), ElementsAre("start a: running, try 1"));
  life->backend->loses_the_database = true;
  end("a");
  EXPECT_THAT(calls(2), ElementsAre("forget a: running, try 1", "acknowledge a: success, try 1"));
  EXPECT_THAT(life->troubles, ElementsAre("the database has gone", "over"));
}

}  // namespace
}  // namespace etesian
