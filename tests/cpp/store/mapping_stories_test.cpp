#include "core/core.hpp"
#include "story.hpp"

namespace etesian {
namespace {

using Mapping = Story;

Outcome returning(int length) {
  return {.outcome = Ending::Success, .xcoms = {{"return_value", "[]"}}, .length = length};
}

constexpr const char* map_and_reduce = R"("tasks": [{"task_id": "list"},
    {"task_id": "map", "upstream": ["list"], "length": {"task": "list"}}, {"task_id": "sum", "upstream": ["map"]}])";

TEST_F(Mapping, AReduceWaitsForEveryInstanceAcrossARestart) {
  given(1, map_and_reduce);
  end("list@1", returning(2));
  end("map[1]@1");
  restart();
  EXPECT_EQ(running(), "map[0]@1");
  end("map[0]@1");
  EXPECT_EQ(running(), "sum@1");
}

TEST_F(Mapping, OverNothingItIsSkipped) {
  given(1, map_and_reduce);
  end("list@1", returning(0));
  EXPECT_EQ(tasks_on(1), "list=success map=skipped sum=skipped");
}

TEST_F(Mapping, AnEmptyLiteralDoesNotHideAFailureAboveIt) {
  given(1, R"("tasks": [{"task_id": "a"}, {"task_id": "map", "upstream": ["a"], "length": 0}])");
  fail("a@1");
  EXPECT_EQ(tasks_on(1), "a=failed map=upstream_failed");
  EXPECT_EQ(runs(), "failed");
}

TEST_F(Mapping, ARerunOverFewerItemsRemovesTheRest) {
  given(1, map_and_reduce);
  end("list@1", returning(2));
  end("map[0]@1");
  fail("map[1]@1");
  ask(ClearTasks{{{run_on(1), {"list", "map", "sum"}}}});
  end("list@1", returning(1));
  end("map[0]@1");
  EXPECT_EQ(tasks_on(1), "list=success map[0]=success map[1]=removed sum=running");
}

TEST_F(Mapping, InAGroupEachItemIsJudgedByItsOwnParents) {
  given(1, R"("tasks": [{"task_id": "list"},
      {"task_id": "first", "upstream": ["list"], "length": {"task": "list"}, "mapped_group": "g"},
      {"task_id": "last", "upstream": ["first"], "length": {"task": "list"}, "mapped_group": "g",
       "trigger_rule": "none_failed_min_one_success"}])");
  end("list@1", returning(3));
  end("first[2]@1");
  fail("first[0]@1");
  EXPECT_EQ(running(), "first[1]@1 last[2]@1");
  end("first[1]@1");
  EXPECT_EQ(running(), "last[1]@1 last[2]@1");
}

TEST_F(Mapping, AnEditThatMapsATaskAgainEndsTheRunOnceItsUnmappedTryIsOver) {
  constexpr const char* mapped = R"("tasks": [{"task_id": "a", "length": 1}])";
  given(1, mapped);
  end("a[0]@1");
  load(R"("tasks": [{"task_id": "a"}])");
  ask(ClearTasks{{{run_on(1), {"a"}}}});
  load(mapped);
  ask(ClearTasks{{{.run = run_on(1), .task_ids = {"a"}, .map_indexes = {0}}}});
  EXPECT_EQ(running(), "a@1");
  const std::vector<TaskInstance> tasks = world.store.tasks(run_on(1));
  const Assessment assessment = world.core().assess(*std::ranges::find(tasks, 0, &TaskInstance::map_index));
  EXPECT_EQ(assessment.why, Why::UnmappedTry);
  EXPECT_EQ(assessment.on, (std::vector<Subject>{{run_on(1), "a"}}));
  end("a@1", {.outcome = Ending::Wait, .wait = Condition{.at = day(2)}});
  end("a[0]@1");
  EXPECT_EQ(runs(), "success");
}

TEST_F(Mapping, InstancesThatAnEditDroppedComeBackWithTheirTask) {
  given(1, map_and_reduce);
  end("list@1", returning(2));
  ask(SetPaused{"d", true});
  end("map[0]@1");
  end("map[1]@1", {Ending::NotStarted});
  load(R"("tasks": [{"task_id": "list"}, {"task_id": "sum", "upstream": ["list"]}])");
  EXPECT_EQ(tasks_on(1), "list=success map[0]=success map[1]=removed sum=none");
  load(map_and_reduce);
  ask(SetPaused{"d", false});
  EXPECT_EQ(running(), "map[1]@1");
}

TEST_F(Mapping, AnEditThatMapsOrUnmapsATaskLeavesNoXComOfItsOtherForm) {
  constexpr const char* mapped = R"("tasks": [{"task_id": "a", "length": 2}])";
  const auto indexes_with_xcoms = [&] {
    std::set<int> indexes;
    for (const XCom& xcom : world.store.find_xcoms({"d", run_on(1).run_id})) indexes.insert(xcom.map_index);
    return indexes;
  };
  given(1, mapped);
  end("a[0]@1", returning(0));
  load(R"("tasks": [{"task_id": "a"}])");
  end("a[1]@1", returning(0));
  end("a@1", returning(0));
  EXPECT_EQ(tasks_on(1), "a=success a[0]=removed a[1]=removed");
  EXPECT_EQ(indexes_with_xcoms(), std::set{-1});

  load(mapped);
  ask(ClearTasks{{{run_on(1), {"a"}}}});
  end("a[0]@1", returning(0));
  end("a[1]@1", returning(0));
  EXPECT_EQ(indexes_with_xcoms(), (std::set{0, 1}));
}

TEST_F(Mapping, ATaskThatHadFinishedWhenAnEditUnmappedItDoesNotRunAgain) {
  given(1, R"("tasks": [{"task_id": "a", "length": 1}, {"task_id": "b", "upstream": ["a"]}])");
  end("a[0]@1");
  end("b@1");
  load(R"("tasks": [{"task_id": "a"}, {"task_id": "b", "upstream": ["a"]}])");
  ask(ClearTasks{{{run_on(1), {"b"}}}});
  EXPECT_EQ(running(), "b@1");
}

TEST_F(Mapping, ATaskThatWasDroppedHalfDoneRunsIfItComesBackUnmapped) {
  given(1, R"("tasks": [{"task_id": "a", "length": 2}, {"task_id": "b"}])");
  ask(SetPaused{"d", true});
  end("a[0]@1");
  end("a[1]@1", {Ending::NotStarted});
  load(R"("tasks": [{"task_id": "b"}])");
  load(R"("tasks": [{"task_id": "a"}, {"task_id": "b"}])");
  ask(SetPaused{"d", false});
  EXPECT_EQ(running(), "a@1 b@1");
}

TEST_F(Mapping, ATaskThatRanBeforeAnEditMappedItCannotBeMappedOver) {
  given(1, R"("tasks": [{"task_id": "a"}, {"task_id": "b"}])");
  end("a@1");
  load(R"("tasks": [{"task_id": "a", "length": 2}, {"task_id": "b"},
      {"task_id": "map", "upstream": ["a"], "length": {"task": "a"}}])");
  EXPECT_EQ(tasks_on(1), "a=success b=running map=upstream_failed");
}

TEST_F(Mapping, WhateverItsRuleItEndsAsAProducerThatGaveNoNewResult) {
  given(2, R"("tasks": [{"task_id": "first"}, {"task_id": "list", "upstream": ["first"]},
      {"task_id": "map", "upstream": ["list"], "length": {"task": "list"}, "trigger_rule": "all_done"}])");
  end("first@2", {Ending::Skipped});
  EXPECT_EQ(tasks_on(2), "first=skipped list=skipped map=skipped");
  end("first@1");
  end("list@1", returning(1));
  end("map[0]@1");
  ask(ClearTasks{{{run_on(1), {"first", "list", "map"}}}});
  fail("first@1");
  EXPECT_EQ(tasks_on(1), "first=failed list=upstream_failed map[0]=upstream_failed");
}

TEST_F(Mapping, AProducerThatIsClearedAndThenMarkedKeepsItsLength) {
  given(1, map_and_reduce);
  end("list@1", returning(1));
  end("map[0]@1");
  end("sum@1");
  ask(SetPaused{"d", true});
  ask(ClearTasks{{{run_on(1), {"list", "map", "sum"}}}});
  ask(MarkTasks{{{{run_on(1), {"list"}}, TaskState::Success}}});
  ask(SetPaused{"d", false});
  EXPECT_EQ(running(), "map[0]@1");
}

TEST_F(Mapping, InAGroupAnItemThatARerunAddsStartsFromTheTop) {
  given(1, R"("tasks": [{"task_id": "list"},
      {"task_id": "a", "upstream": ["list"], "length": {"task": "list"}, "mapped_group": "g"},
      {"task_id": "b", "upstream": ["a", "list"], "length": {"task": "list"}, "mapped_group": "g"}])");
  end("list@1", returning(1));
  end("a[0]@1");
  end("b[0]@1");
  ask(ClearTasks{{{run_on(1), {"list", "b"}}}});
  end("list@1", returning(2));
  EXPECT_EQ(running(), "a[1]@1 b[0]@1");
  end("a[1]@1");
  EXPECT_EQ(running(), "b[0]@1 b[1]@1");
}

TEST_F(Mapping, ATaskInLineWaitsAgainIfItsParentGainsAnInstance) {
  given(1, R"("max_active_tasks": 1, "tasks": [{"task_id": "list", "priority_weight": 20},
      {"task_id": "a", "upstream": ["list"], "length": {"task": "list"}, "mapped_group": "g",
       "priority_weight": 5, "weight_rule": "absolute"},
      {"task_id": "b", "upstream": ["a", "list"], "length": {"task": "list"}, "mapped_group": "g"},
      {"task_id": "sum", "upstream": ["a"], "priority_weight": 9}])");
  end("list@1", returning(1));
  for (const char* name : {"a[0]@1", "sum@1", "b[0]@1"}) end(name);
  ask(ClearTasks{{{run_on(1), {"list", "b", "sum"}}}});
  ASSERT_EQ(running(), "list@1");
  end("list@1", returning(2));
  EXPECT_EQ(running(), "a[1]@1");
}

TEST_F(Mapping, InAGroupASetupGuardsOnlyItsOwnItem) {
  given(1, R"("tasks": [{"task_id": "setup", "is_setup": true, "length": 2, "mapped_group": "g"},
      {"task_id": "near", "upstream": ["setup"], "length": 2, "mapped_group": "g"},
      {"task_id": "far", "upstream": ["near"], "length": 2, "mapped_group": "g", "trigger_rule": "all_done"}])");
  fail("setup[0]@1");
  end("setup[1]@1");
  end("near[1]@1");
  EXPECT_EQ(running(), "far[1]@1");
}

}  // namespace
}  // namespace etesian
