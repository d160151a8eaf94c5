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

}  // namespace
}  // namespace etesian
