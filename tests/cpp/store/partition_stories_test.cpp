#include "mappers.hpp"
#include "store/assets.hpp"
#include "store/partitions.hpp"
#include "store/upkeep.hpp"
#include "story.hpp"

namespace etesian {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Optional;

/// "sums" is scheduled on partitions of the assets "a" and "b".
class Partitions : public Story {
 protected:
  void given_sums(std::string_view mappers, std::string_view condition = "all") {
    load(fmt::format(R"("dag_id": "sums", "schedule": {{"kind": "none"}}, "max_active_runs": 1,
                        "partitioning": {{"is_partitioned": true, "mappers": "{}"}},
                        "triggered_by": {{"{}": [{{"name": "a", "uri": "a"}}, {{"name": "b", "uri": "b"}}]}})",
                     mappers, condition));
  }

  /// "d" has a partition for each day, whose key is the day of the month. Its task `t` updates "a".
  void given_days(int days, int run_offset = 0) {
    given(days, fmt::format(R"("partitioning": {{"is_partitioned": true, "key_format": "%d", "run_offset": {}}},
                               "tasks": [{{"task_id": "t", "outlets": [{{"name": "a", "uri": "a"}}]}}])",
                            run_offset));
  }

  void update(const char* asset, const std::optional<std::string>& key) {
    world.now += 1s;
    ask(RecordAssetEvent{.name = asset, .uri = asset, .partition_key = key});
    answer();
  }
  void answer() {
    while (!last_turn.questions.empty()) happen({answer_as_mappers(last_turn.questions.front())});
  }

  /// The earliest first.
  Names keys(const std::string& dag_id = "sums") {
    Names found;
    for (const auto& run : world.store.latest_runs(dag_id, -1))
      found.insert(found.begin(), run.partition_key.value_or("-"));
    return found;
  }
  etesian::Run latest(const std::string& dag_id = "sums") { return world.store.latest_runs(dag_id, 1).at(0); }
};

TEST_F(Partitions, EachKeyWaitsForAllItsAssetsAndOutlivesARestart) {
  given_sums("same");
  update("a", "1");
  update("b", "2");
  restart();
  EXPECT_THAT(keys(), IsEmpty());
  update("b", "1");
  EXPECT_THAT(keys(), ElementsAre("1"));
  EXPECT_EQ(triggering_events(world.store, latest().key()).size(), 2);
  update("a", "1");
  EXPECT_THAT(keys(), ElementsAre("1")) << "a key that has had its run starts afresh";
}

TEST_F(Partitions, ARollupNeedsItsWholeWindowOrItsMinimum) {
  given_sums("pairs", "any");
  for (const char* key : {"2", "2", "1"}) update("a", key);
  update("b", "3");
  EXPECT_THAT(keys(), IsEmpty());
  update("a", "3");
  EXPECT_THAT(keys(), ElementsAre("p2"));
  EXPECT_EQ(latest().partition_date, day(3));
  EXPECT_EQ(triggering_events(world.store, latest().key()).size(), 4);
  given_sums("either", "any");
  update("a", "5");
  EXPECT_THAT(keys(), ElementsAre("p2", "p4"));
}

TEST_F(Partitions, AFanOutGivesOneEventToSeveralRuns) {
  given_sums("twice", "any");
  update("a", "7");
  EXPECT_THAT(keys(), ElementsAre("7a", "7b"));
  EXPECT_EQ(triggering_events(world.store, latest().key()).size(), 1);
}

TEST_F(Partitions, AnAnswerThatACrashLostIsAskedForAgain) {
  given_sums("same", "any");
  ask(RecordAssetEvent{.name = "a", .uri = "a", .partition_key = "1"});
  const TimetableQuestion lost = last_turn.questions.at(0);
  restart();
  const TimetableQuestion again = last_turn.questions.at(0);
  happen({answer_as_mappers(lost), answer_as_mappers(again), answer_as_mappers(again)});
  EXPECT_THAT(keys(), ElementsAre("1"));
}

TEST_F(Partitions, NewMappersDropWhatWaitsAndANewConditionJudgesIt) {
  given_sums("same");
  update("a", "1");
  given_sums("same", "any");
  EXPECT_THAT(keys(), ElementsAre("1"));
  given_sums("pairs", "any");
  update("a", "2");
  given_sums("either", "any");
  EXPECT_THAT(world.store.pending_partitions("sums"), IsEmpty());
  EXPECT_THAT(recent_partition_fault(world.store, "sums"), Optional(HasSubstr("no longer waits for 1 partition")));
}

TEST_F(Partitions, KeysAndTheirAbsenceEachTriggerTheirOwnKindOfDag) {
  given_sums("same", "any");
  load(R"("dag_id": "plain", "schedule": {"kind": "none"}, "triggered_by": {"name": "a", "uri": "a"})");
  update("a", "1");
  EXPECT_THAT(keys("plain"), IsEmpty());
  update("a", std::nullopt);
  EXPECT_THAT(keys("plain"), ElementsAre("-"));
  update("a", "junk");
  EXPECT_THAT(keys(), ElementsAre("1"));
}

TEST_F(Partitions, ATaskPassesOnItsRunsKeyAndDateUnlessItNamesOthers) {
  given_sums("same", "any");
  given_days(2, -1);
  EXPECT_THAT(keys("d"), ElementsAre("31", "01"));
  EXPECT_EQ(latest("d").logical_date, std::nullopt);
  end("t@2");
  answer();
  EXPECT_EQ(latest().partition_date, day(1));
  world.now += 1s;
  end("t@1", {.outcome = Ending::Success, .asset_events = {{.name = "a", .uri = "a", .partition_keys = {"8", "9"}}}});
  answer();
  EXPECT_THAT(keys(), ElementsAre("01", "8", "9"));
  EXPECT_EQ(latest().partition_date, std::nullopt);
}

TEST_F(Partitions, ABackfillMakesNewRunsForThePartitionsOfItsDates) {
  given_days(2, 1);
  fail("t@1");
  end("t@2");
  const auto backfilled = [&](Reprocess reprocess) {
    const Backfill wanted{.dag_id = "d", .from_date = day(1), .to_date = day(4), .reprocess = reprocess};
    Names found;
    const Answer planned = ask(CreateBackfill{wanted, true});
    for (const Json& run : planned.value.at("runs")) found.push_back(run.at("partition_key"));
    return found;
  };
  EXPECT_THAT(backfilled(Reprocess::None), ElementsAre("01", "04"));
  EXPECT_THAT(backfilled(Reprocess::Failed), ElementsAre("01", "02", "04"));
  EXPECT_THAT(backfilled(Reprocess::Completed), ElementsAre("01", "02", "03", "04"));
}

TEST_F(Partitions, TheScheduleRemakesItsLatestPartitionOnceThatIsCleared) {
  given_days(2);
  end("t@1");
  end("t@2");
  ask(ClearPartitions{{latest("d").key()}});
  pass(1min);
  EXPECT_THAT(keys("d"), ::testing::UnorderedElementsAre("01", "-", "02"));
}

TEST_F(Partitions, CleaningKeepsTheEventsThatAPartitionWaitsWith) {
  given_sums("same");
  update("a", "1");
  update("a", "junk");
  update("a", "2");
  EXPECT_THAT(cleanable_asset_events(world.store, day(9), {}), ElementsAre(2));
}

TEST_F(Partitions, OnlyAllowedTypesOfRunAreMade) {
  given(2, R"("allowed_run_types": ["operator_triggered"])");
  EXPECT_EQ(runs(), "");
  EXPECT_TRUE(ask(TriggerRun{.dag_id = "d"}).refusal);
  EXPECT_TRUE(ask(CreateBackfill{{.dag_id = "d", .from_date = day(1), .to_date = day(1)}}).refusal);
  EXPECT_EQ(ask(TriggerRun{.dag_id = "d", .run_type = RunType::OperatorTriggered}).value.at("run_type"),
            "operator_triggered");
}

}  // namespace
}  // namespace etesian
