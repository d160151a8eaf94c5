#include "store/assets.hpp"
#include "story.hpp"

namespace etesian {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::StartsWith;

constexpr const char* orders = R"({"name": "orders", "uri": "s3://orders"})";
constexpr const char* prices = R"({"name": "prices", "uri": "s3://prices"})";

/// Three days of "d" are running, and its tasks `o` and `p` update the assets. They trigger "report".
class Assets : public Story {
 protected:
  void given_report_on(std::string_view condition, std::string_view more = R"("dialect": 3)") {
    world.set_parallelism(99);
    load(fmt::format(R"("dag_id": "report", "schedule": {{"kind": "none"}}, "triggered_by": {}, {})", condition, more));
    given(3, fmt::format(R"("tasks": [{{"task_id": "o", "outlets": [{}, {{"alias": "daily"}}, {{"alias": "any"}}]}},
                                      {{"task_id": "p", "outlets": [{}]}}])",
                         orders, prices));
  }

  /// For each run of the report, the earliest first, the tasks whose events it took.
  Names deliveries() {
    Names all;
    for (const auto& run : world.store.latest_runs("report", -1)) {
      std::string tasks;
      for (const AssetEvent& event : triggering_events(world.store, run.key())) tasks += event.source_task_id;
      all.insert(all.begin(), tasks);
    }
    return all;
  }

  void finish(const std::string& name, const Outcome& outcome = {Ending::Success}) {
    pass(1s);
    end(name, outcome);
  }
};

TEST_F(Assets, AllNeedsEachOnceMoreForEveryRun) {
  given_report_on(fmt::format(R"({{"all": [{}, {}]}})", orders, prices));
  finish("o@1");
  finish("o@2");
  restart();
  EXPECT_THAT(deliveries(), IsEmpty());
  finish("p@1");
  finish("p@2");
  restart();
  EXPECT_THAT(deliveries(), ElementsAre("oop"));
  finish("o@3");
  EXPECT_THAT(deliveries(), ElementsAre("oop", "po"));
  const auto run = world.store.latest_runs("report", 1).at(0);
  EXPECT_THAT(run.run_id, StartsWith("asset_triggered__2024-01-03T12:00:05+00:00_"));
  EXPECT_EQ(run.logical_date, std::nullopt);
}

TEST_F(Assets, ANewConsumerGetsEarlierEventsOnlyWithCatchup) {
  given_report_on("null");
  finish("o@1");
  const auto consumer = [&](std::string_view dag_id, std::string_view more) {
    load(
        fmt::format(R"("dag_id": "{}", "schedule": {{"kind": "none"}}, "triggered_by": {}, {})", dag_id, orders, more));
  };
  consumer("archive", R"("catchup": true)");
  consumer("report", R"("catchup": false)");
  // Neither a pause nor an edit makes it new again.
  ask(SetPaused{"report", true});
  finish("o@2");
  consumer("report", R"("catchup": false, "max_active_runs": 3)");
  ask(SetPaused{"report", false});
  finish("o@3");
  EXPECT_THAT(deliveries(), ElementsAre("oo"));
  EXPECT_EQ(triggering_events(world.store, world.store.latest_runs("archive", -1).back().key()).at(0).id, 1);
}

TEST_F(Assets, OnlyATasksOwnSuccessIsAnUpdate) {
  given_report_on(R"({"name": "orders"})");
  finish("o@1", {Ending::Failed});
  finish("o@2", {Ending::Skipped});
  ask(MarkTasks{{Mark{{run_on(3), {"o"}}, TaskState::Success}}});
  finish("o@3");
  EXPECT_THAT(find_asset_events(world.store, {}), IsEmpty());
}

TEST_F(Assets, UpdatesGatherWhileThereIsNoRoom) {
  given_report_on(fmt::format(R"({{"any": [{{"uri": "s3://orders"}}, {}]}})", prices),
                  R"("max_active_runs": 1, "tasks": [{"task_id": "r"}])");
  for (const char* name : {"o@1", "p@1", "o@2"}) finish(name);
  EXPECT_THAT(deliveries(), ElementsAre("o"));
  finish("r@3");
  EXPECT_THAT(deliveries(), ElementsAre("o", "po"));
}

TEST_F(Assets, AnUpdateDuringAPauseTriggersNothingButIsShownToTheNextRun) {
  given_report_on(orders);
  ask(SetPaused{"report", true});
  finish("o@1");
  ask(SetPaused{"report", false});
  EXPECT_THAT(deliveries(), IsEmpty());
  finish("o@2");
  EXPECT_THAT(deliveries(), ElementsAre("oo"));
}

TEST_F(Assets, ADialect2RunCoversTheRunsThatTriggeredIt) {
  given_report_on(fmt::format(R"({{"all": [{}, {}]}})", orders, prices), R"("dialect": 2)");
  finish("o@2");
  finish("p@1");
  const auto run = world.store.latest_runs("report", 1).at(0);
  EXPECT_EQ(run.run_id, "dataset_triggered__2024-01-03T12:00:02+00:00");
  EXPECT_EQ(run.logical_date, world.now);
  EXPECT_EQ(run.interval(), (Interval{day(1), day(2)}));
}

TEST_F(Assets, AnAliasCarriesOnlyWhatIsSentThroughIt) {
  given_report_on(R"({"alias": "daily"})");
  finish("o@1", {.outcome = Ending::Success, .asset_events = {{"orders", "s3://orders", R"({"rows": 7})"}}});
  EXPECT_THAT(deliveries(), IsEmpty());
  EXPECT_EQ(find_asset_events(world.store, {.name = "orders"}).at(0).extra, R"({"rows": 7})");

  finish("o@2", {.outcome = Ending::Success,
                 .asset_events = {{"part", "s3://2", "{}", "daily"},
                                  {"part", "s3://2", "{}", "any"},
                                  {"stray", "s3://3", "{}", "undeclared"}}});
  EXPECT_THAT(deliveries(), ElementsAre("o"));
  EXPECT_THAT(find_asset_events(world.store, {.alias = "daily"}).at(0).aliases, ElementsAre("any", "daily"));
  EXPECT_EQ(find_assets(world.store).size(), 3);
}

TEST_F(Assets, AnEmptyTaskUpdatesAnAssetThatItNamesByReference) {
  load(fmt::format(R"("dag_id": "report", "schedule": {{"kind": "once"}}, "triggered_by": {})", orders));
  given(1,
        R"("tasks": [{"task_id": "e", "native": {"kind": "empty"}, "outlets": [{"name": "orders"}, {"name": "?"}]}])");
  EXPECT_THAT(deliveries(), ElementsAre("", "e"));
}

}  // namespace
}  // namespace etesian
