// In a mapped group, each item goes its own way.
#include "core/relatives.hpp"
#include "core/run_records.hpp"
#include "story.hpp"

namespace etesian {
namespace {

class ItemStory : public Story {
 protected:
  /// `tasks` are in a mapped group of two items, unless they have a `mapped_group` of null.
  void given_a_group(std::string_view tasks) {
    Json list = Json::parse(tasks);
    for (Json& task : list) {
      if (!task.contains("mapped_group")) task.update({{"group", "g"}, {"mapped_group", "g"}, {"length", 2U}});
    }
    given(1, R"("tasks": )" + to_text(list));
  }

  /// "a[1] b[1] end"
  std::string cleared_with(const std::string& task_id, Reach reach) {
    const InstanceSet chosen = instances_to_clear(*world.store.dag("d"), InstanceSet(Names{task_id}, {1}), reach);
    Names labels;
    for (const TaskInstance& task :
         decide(ClearTasks{chosen.in_run(run_on(1))}, world.store, world.now).changes.tasks) {
      labels.push_back(label_of(task));
    }
    return fmt::format("{}", fmt::join(labels, " "));
  }
};

TEST_F(ItemStory, ARuleThatNeedsOneParentLooksAtItsOwnItem) {
  given_a_group(R"([{"task_id": "a"}, {"task_id": "bad", "upstream": ["a"], "trigger_rule": "one_failed"},
      {"task_id": "done", "upstream": ["a"], "trigger_rule": "one_done"},
      {"task_id": "good", "upstream": ["a"], "trigger_rule": "one_success"}])");
  fail("a[1]@1");
  EXPECT_EQ(running(), "a[0]@1 bad[1]@1 done[1]@1");
  end("a[0]@1");
  EXPECT_EQ(tasks_on(1),
            "a[0]=success a[1]=failed bad[0]=skipped bad[1]=running done[0]=running done[1]=running good[0]=running "
            "good[1]=upstream_failed");
}

TEST_F(ItemStory, AClearKeepsToItsItemUntilItLeavesTheGroup) {
  given_a_group(R"([{"task_id": "a"}, {"task_id": "b", "upstream": ["a"]},
      {"task_id": "sum", "upstream": ["b"], "mapped_group": null}, {"task_id": "z", "upstream": ["b", "sum"]}])");
  EXPECT_EQ(cleared_with("a", {.downstream = true}), "a[1] b[1] sum z[0] z[1]");
  EXPECT_EQ(cleared_with("b", {.upstream = true}), "a[1] b[1]");
  EXPECT_EQ(cleared_with("z", {.upstream = true}), "a[0] a[1] b[0] b[1] sum z[1]");
}

TEST_F(ItemStory, AClearTakesItsOwnItemsSetupAndTeardown) {
  given_a_group(R"([{"task_id": "open", "is_setup": true}, {"task_id": "use", "upstream": ["open"]},
      {"task_id": "shut", "upstream": ["open", "use"], "is_teardown": true}])");
  EXPECT_EQ(cleared_with("use", {}), "open[1] shut[1] use[1]");
}

TEST_F(ItemStory, AMarkClearsOnlyTheFailuresOfItsOwnItem) {
  given_a_group(R"([{"task_id": "a"}, {"task_id": "b", "upstream": ["a"]}])");
  end("a[0]@1");
  fail("b[0]@1");
  fail("a[1]@1");
  ask(MarkTasks{{Mark{{run_on(1), {"a"}, {}, {1}}}}});
  EXPECT_EQ(tasks_on(1), "a[0]=success a[1]=success b[0]=failed b[1]=running");
}

TEST_F(ItemStory, FailFastSparesTheOtherInstancesOfTheTaskThatFailed) {
  given(1, R"("fail_fast": true, "tasks": [{"task_id": "a", "length": 2}, {"task_id": "b"}])");
  fail("a[0]@1");
  EXPECT_EQ(tasks_on(1), "a[0]=failed a[1]=running b=failed");
}

TEST_F(ItemStory, AResumeRerunsOnlyTheItemThatFailed) {
  given_a_group(R"([{"task_id": "a"}, {"task_id": "b", "upstream": ["a"]}])");
  end("a[0]@1");
  end("b[0]@1");
  fail("a[1]@1");
  EXPECT_EQ(to_text(ask(ResumeRun{run_on(1)}).value), R"(["a[1]","b[1]"])");
  EXPECT_EQ(tasks_on(1), "a[0]=success a[1]=running b[0]=success b[1]=none");
}

}  // namespace
}  // namespace etesian
