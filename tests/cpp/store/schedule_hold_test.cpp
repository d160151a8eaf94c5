#include "store/dialects.hpp"
#include "story.hpp"

namespace etesian {
namespace {

using HeldSchedules = Story;

constexpr const char* held_dag = R"("dialect": 3, "dialect_is_assumed": true,
    "schedule_hold": {"cause": "its dates are in doubt"}, "tasks": [{"task_id": "a"}])";

TEST_F(HeldSchedules, NoRunIsMadeAndNoDateIsLostUntilTheHoldEnds) {
  given(2, held_dag);
  pass(std::chrono::hours(24));
  restart();
  EXPECT_TRUE(ask(CreateBackfill{{.dag_id = "d", .from_date = day(1), .to_date = day(1)}}).refusal);
  EXPECT_EQ(runs(), "");

  load(R"("dialect": 2, "tasks": [{"task_id": "a"}])");
  EXPECT_THAT(running(), testing::StartsWith("a@1 a@2"));
  EXPECT_EQ(pinned_dialect(world.store, "d").value_or(PinnedDialect{}).dialect, 2);
}

TEST_F(HeldSchedules, ATriggeredRunGoesAheadAndPinsNoDialect) {
  given(2, held_dag);
  ask(TriggerRun{.dag_id = "d", .logical_date = day(1)});
  end("a@1");
  EXPECT_EQ(runs(), "success");
  EXPECT_FALSE(pinned_dialect(world.store, "d"));
}

}  // namespace
}  // namespace etesian
