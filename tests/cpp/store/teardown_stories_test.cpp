#include "core/core.hpp"
#include "core/relatives.hpp"
#include "story.hpp"

namespace etesian {
namespace {

class TeardownStory : public Story {
 protected:
  /// create >> [quick, slow] >> join >> destroy. `each` is added to every task.
  void given_a_scope(std::string_view each = "") {
    given(1, fmt::format(R"("tasks": [{{"task_id": "create", "is_setup": true {0}}},
        {{"task_id": "quick", "upstream": ["create"] {0}}}, {{"task_id": "slow", "upstream": ["create"] {0}}},
        {{"task_id": "join", "upstream": ["quick", "slow"] {0}}},
        {{"task_id": "destroy", "upstream": ["create", "join"], "is_teardown": true,
          "trigger_rule": "all_done_setup_success" {0}}}])",
                         each));
  }
};

TEST_F(TeardownStory, ATeardownWaitsForEveryTaskSinceItsSetup) {
  given_a_scope();
  end("create@1");
  fail("quick@1");
  restart();
  EXPECT_EQ(tasks_on(1), "create=success destroy=none join=upstream_failed quick=failed slow=running");

  const Assessment assessment = world.core().assess(world.store.task(run_on(1), "destroy").value());
  EXPECT_EQ(assessment.why, Why::ScopeUnfinished);
  EXPECT_EQ(assessment.on, (std::vector<Subject>{{run_on(1), "slow"}}));

  end("slow@1");
  EXPECT_EQ(running(), "destroy@1");
}

TEST_F(TeardownStory, InAMappedGroupItWaitsOnlyForItsOwnItem) {
  given_a_scope(R"(, "length": 2, "mapped_group": "g")");
  end("create[0]@1");
  end("create[1]@1");
  fail("quick[0]@1");
  fail("quick[1]@1");
  EXPECT_EQ(running(), "slow[0]@1 slow[1]@1");
  end("slow[1]@1");
  EXPECT_EQ(running(), "destroy[1]@1 slow[0]@1");
}

TEST_F(TeardownStory, ItDoesNotWaitForATaskThatItsSetupDoesNotLeadTo) {
  given(1, R"("tasks": [{"task_id": "create", "is_setup": true}, {"task_id": "other"},
      {"task_id": "quick", "upstream": ["create"]}, {"task_id": "join", "upstream": ["quick", "other"]},
      {"task_id": "destroy", "upstream": ["create", "join"], "is_teardown": true,
       "trigger_rule": "all_done_setup_success"}])");
  end("create@1");
  fail("quick@1");
  EXPECT_EQ(running(), "destroy@1 other@1");
}

TEST_F(TeardownStory, MarkingWhatIsBelowATaskLeavesTheTeardownToRun) {
  given_a_scope();
  end("create@1");
  end("slow@1");
  const InstanceSet marked =
      instances_to_mark(*world.store.dag("d"), InstanceSet(Names{"quick"}), {.downstream = true});
  ask(MarkTasks{{Mark{marked.in_run(run_on(1)).at(0)}}});
  EXPECT_EQ(tasks_on(1), "create=success destroy=running join=success quick=success slow=success");
}

}  // namespace
}  // namespace etesian
