#include "core/deferral.hpp"
#include "store/approvals.hpp"
#include "story.hpp"

namespace etesian {
namespace {

using namespace std::chrono_literals;

class Deferrals : public Story {
 protected:
  void defer(const std::string& name, std::optional<Duration> timeout = {}, Awaited kind = Awaited::Trigger) {
    end(name, {.outcome = Ending::Wait,
               .wait = Condition{.kind = kind,
                                 .sensor = {.mode = SensorMode::Deferred},
                                 .deferral = Deferral{.method = "next", .classpath = "a.B", .timeout = timeout}}});
  }
  void put(const std::string& name, const Approval& question) {
    put_question(world.store, question, processes.at(name).task.value(), processes.at(name).attempt_id, world.now);
  }
  Answer answer(const std::string& option) { return ask(AnswerApproval{"d", run_on(1).run_id, "a", -1, {option}}); }
  Json resume_of(const std::string& name) { return Json::parse(processes.at(name).task.value().resume.value()); }
  bool has_trigger(const std::string& name) { return is_trigger(processes.at(name).attempt_id); }
};

TEST_F(Deferrals, ATriggerThatIsCutOffSpendsNoTryAndAnEventResumesTheSameOne) {
  given(1, R"("tasks": [{"task_id": "a"}])");
  const auto began = processes.at("a@1").task.value().start_date;
  defer("a@1");
  pass(1h);
  end("a@1", {Ending::Interrupted});
  EXPECT_TRUE(has_trigger("a@1"));
  end("a@1", {.outcome = Ending::Fired, .event = "7"});
  EXPECT_EQ(resume_of("a@1")["event"], "7");
  EXPECT_EQ(processes.at("a@1").task.value().try_number, 1);
  EXPECT_EQ(processes.at("a@1").task.value().start_date, began);
}

TEST_F(Deferrals, ATriggerThatFailsItsTaskSpendsOneTry) {
  given(1, R"("tasks": [{"task_id": "a", "retries": 1, "retry_delay": 60}])");
  defer("a@1");
  end("a@1", {Ending::Fatal});
  EXPECT_EQ(tasks_on(1), "a=up_for_retry");
  pass(1min);
  defer("a@1");
  end("a@1", {Ending::Fatal});
  EXPECT_EQ(tasks_on(1), "a=failed");
}

TEST_F(Deferrals, ATimeoutStopsTheTriggerFirstAndOutranksALateEvent) {
  given(1, R"("tasks": [{"task_id": "a"}])");
  defer("a@1", 10min);
  restart();
  pass(10min);
  EXPECT_EQ(tasks_on(1), "a=scheduled");
  EXPECT_TRUE(has_trigger("a@1"));
  end("a@1", {.outcome = Ending::Fired, .event = "7"});
  EXPECT_EQ(resume_of("a@1")["error"], "Trigger timeout");
}

TEST_F(Deferrals, APausedDagKeepsItsEventUntilItIsUnpaused) {
  given(1, R"("tasks": [{"task_id": "a"}])");
  defer("a@1");
  ask(SetPaused{"d", true});
  end("a@1", {.outcome = Ending::Fired, .event = "7"});
  EXPECT_EQ(running(), "");
  ask(SetPaused{"d", false});
  EXPECT_EQ(resume_of("a@1")["event"], "7");
}

TEST_F(Deferrals, AnAnswerCountsEvenWhileTheNotifiersStillRun) {
  given(1, R"("tasks": [{"task_id": "a"}])");
  put("a@1", {.options = {"yes", "no"}});
  EXPECT_FALSE(answer("yes").refusal);
  // The same request, asked again after a crash.
  put("a@1", {.options = {"yes", "no"}});
  defer("a@1", {}, Awaited::Approval);
  EXPECT_EQ(resume_of("a@1")["approval"]["chosen_options"][0], "yes");
}

TEST_F(Deferrals, AnAnswerWakesItsTaskAndIsRefusedOnceTheDefaultsAreTaken) {
  given(1, R"("tasks": [{"task_id": "a", "retries": 1, "retry_delay": 0}])");
  const Approval question{.options = {"yes", "no"}, .defaults = Names{"no"}};
  put("a@1", question);
  defer("a@1", 10min, Awaited::Approval);
  answer("yes");
  EXPECT_EQ(resume_of("a@1")["approval"]["chosen_options"][0], "yes");
  fail("a@1");
  put("a@1", question);
  defer("a@1", 10min, Awaited::Approval);
  pass(10min);
  EXPECT_EQ(answer("yes").code, "not_waiting");
  EXPECT_EQ(resume_of("a@1")["approval"]["chosen_options"][0], "no");
}

}  // namespace
}  // namespace etesian
