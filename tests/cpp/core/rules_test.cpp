#include "core/rules.hpp"

#include <gtest/gtest.h>

#include <fstream>
#include <set>

namespace etesian {
namespace {

using namespace std::chrono_literals;

TEST(TriggerRule, AgreesWithEveryRecordedRow) {
  constexpr std::array outcomes{"run", "wait", "skipped", "upstream_failed"};
  std::ifstream table(ETESIAN_SOURCE_DIR "/tests/conformance/tables/trigger_rules.jsonl");
  int rows = 0;
  for (std::string line; std::getline(table, line); ++rows) {
    const Json row = Json::parse(line);
    StateCounts upstream;
    for (const Json& state : row["upstream"]) upstream.add(state.get<TaskState>());
    const Verdict verdict = judge_trigger_rule(row["rule"].get<TriggerRule>(), upstream);
    EXPECT_EQ(outcomes.at(static_cast<size_t>(verdict.next)), row["outcome"].get<std::string>()) << line;
  }
  EXPECT_EQ(rows, 660);
}

TEST(TriggerRule, GivesItsReason) {
  using enum TriggerRule;
  const struct {
    const char* story;
    TriggerRule rule;
    StateCounts up, setups;
    Next next;
    const char* why;
  } cases[] = {
      {"a root runs whatever its rule", OneFailed, {}, {}, Next::Run, "nothing is in the way"},
      {"a straggler", AllSuccess, {.succeeded = 2, .unfinished = 1}, {}, Next::Wait, "1 upstream task unfinished"},
      {"an early skip", AllSuccess, {.skipped = 2, .unfinished = 1}, {}, Next::Skip, "2 upstream tasks skipped"},
      {"failure outranks a skip",
       AllSuccess,
       {.failed = 1, .skipped = 1},
       {},
       Next::FailUpstream,
       "1 upstream task failed"},
      {"an alarm that isn't needed", OneFailed, {.succeeded = 2}, {}, Next::Skip, "no upstream task failed"},
      {"a teardown after failed work",
       AllDoneSetupSuccess,
       {.succeeded = 1, .failed = 1},
       {.succeeded = 1},
       Next::Run,
       "nothing is in the way"},
      {"a teardown of a failed setup",
       AllDoneSetupSuccess,
       {.failed = 2},
       {.failed = 1},
       Next::FailUpstream,
       "no upstream task succeeded"},
      {"a teardown of a skipped setup",
       AllDoneSetupSuccess,
       {.skipped = 2},
       {.skipped = 1},
       Next::Skip,
       "1 upstream task skipped"},
  };
  for (const auto& c : cases) {
    const Verdict verdict = judge_trigger_rule(c.rule, c.up, c.setups);
    EXPECT_EQ(verdict.next, c.next) << c.story;
    EXPECT_EQ(describe(verdict), c.why) << c.story;
  }
}

TEST(RetryPause, BackOffDoublesWithASpreadUpToItsCeiling) {
  Task task{.retry_delay = 10s, .retry_backoff = true};
  std::set<Duration> spread;
  for (int run = 0; run < 20; ++run) {
    for (int tried = 1; tried <= 4; ++tried) {
      const Duration pause = retry_pause(task, {.run_id = std::to_string(run), .try_number = tried}, 24h);
      const Duration least = 10s * (1 << (tried - 1));
      EXPECT_TRUE(least <= pause && pause < 2 * least) << describe(pause) << " after try " << tried;
      if (tried == 4) spread.insert(pause);
    }
  }
  EXPECT_GT(spread.size(), 10);
  EXPECT_EQ(retry_pause(task, {.try_number = 5000}, 24h), 24h);
  task.retry_multiplier = 10;
  const Duration third = retry_pause(task, {.try_number = 3}, 24h);
  EXPECT_TRUE(1000s <= third && third < 2000s) << describe(third);
  EXPECT_EQ(retry_pause(task, {.try_number = 5000}, 24h), 24h);
  task.max_retry_delay = 15s;
  EXPECT_EQ(retry_pause(task, {.try_number = 3}, 24h), 15s);
}

}  // namespace
}  // namespace etesian
