#include "dag/dag.hpp"

#include <gmock/gmock.h>

#include <random>

namespace etesian {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::UnorderedElementsAre;

Json document_with(std::string_view members) {
  Json document = {{"format", 1}, {"dag_id", "billing"}, {"file", "billing.py"}, {"line", 3}, {"dialect", 3}};
  document.update(Json::parse(members));
  return document;
}

DagPtr dag_with(std::string_view members) { return parse_dag(document_with(members), "v1").value(); }

Names ids_where(const Dag& dag, auto holds) {
  Names ids;
  for (const Task& task : dag.tasks) {
    if (std::invoke(holds, task)) ids.push_back(task.task_id);
  }
  return ids;
}

TEST(DagDocument, RefusalsPointAtTheLineAndGiveTheCause) {
  const std::pair<const char*, const char*> cases[] = {
      {R"({"format": 2})", "not in format 1"},
      {R"({"dag_id": "a/b"})", "billing.py:3: error: 'a/b' cannot be used as a DAG id"},
      {R"({"dialect": 1})", "billing.py:3: error: the dialect must be 2 or 3"},
      {R"({"timezone": "Mars"})", "billing.py:3: error: 'Mars' is not a time zone"},
      {R"({"schedule": {"kind": "cron_interval", "expression": "61 * * * *"}})", "billing.py:3: error: the schedule"},
      {R"({"max_active_runs": "many"})", "billing.py:3: error: DAG 'billing' has an argument of the wrong type"},
      {R"({"tasks": [{"task_id": "a", "trigger_rule": "most"}]})", "'most' is not one of all_success"},
      {R"({"tasks": [{"task_id": "a b", "line": 7}]})", "billing.py:7: error: task 'a b' has an id that cannot"},
      {R"({"tasks": [{"task_id": "a", "file": "lib.py", "line": 7, "pool_slots": 0}]})", "lib.py:7: error: task 'a'"},
      {R"({"tasks": [{"task_id": "a"}, {"task_id": "a", "line": 8}]})", ":8: error: task 'a' is defined twice"},
      {R"({"tasks": [{"task_id": "load"}, {"task_id": "b", "upstream": ["laod"]}]})", "did you mean 'load'?"},
      {R"({"tasks": [{"task_id": "a", "upstream": ["a"]}]})", "is in a cycle in DAG 'billing': a >> a"},
      {R"({"tasks": [{"task_id": "below", "upstream": ["a"]}, {"task_id": "a", "upstream": ["c"]},
                     {"task_id": "b", "upstream": ["a"]}, {"task_id": "c", "upstream": ["b"]}]})",
       ": a >> b >> c >> a"},
  };
  for (const auto& [members, message] : cases) {
    const auto dag = parse_dag(document_with(members), "v1");
    ASSERT_FALSE(dag) << members;
    EXPECT_THAT(to_string(dag.error()), HasSubstr(message));
  }
}

TEST(DagDocument, AnIdIsMeasuredInCharacters) {
  std::string id;
  for (int count = 0; count < 250; ++count) id += "請";
  EXPECT_TRUE(parse_dag(document_with(to_text({{"dag_id", id}})), "v1"));
  EXPECT_FALSE(parse_dag(document_with(to_text({{"dag_id", id + "x"}})), "v1"));
}

TEST(DagDocument, PriorityCountsEachRelativeOnce) {
  for (unsigned seed = 0; seed < 60; ++seed) {
    std::mt19937 dice(seed);
    // Forks are summed 64 at a time.
    const size_t size = seed < 2 ? 150 : 8;
    const auto weight = [](size_t at) { return 1 << at % 30; };
    std::vector<std::vector<int>> leads_to(size, std::vector<int>(size));
    Json tasks;
    for (size_t at = 0; at < size; ++at) {
      Names upstream;
      for (size_t parent = 0; parent < at; ++parent) {
        if (dice() % (size / 20 + 3) != 0) continue;
        upstream.push_back(std::to_string(parent));
        for (size_t above = 0; above <= parent; ++above)
          leads_to[above][at] |= above == parent || leads_to[above][parent];
      }
      tasks.push_back({{"task_id", std::to_string(at)},
                       {"upstream", upstream},
                       {"priority_weight", weight(at)},
                       {"weight_rule", names_of(WeightRule{})[dice() % 3]}});
    }
    const DagPtr dag = dag_with(to_text({{"tasks", tasks}}));
    for (size_t at = 0; at < size; ++at) {
      const WeightRule rule = dag->tasks[at].weight_rule;
      long long expected = weight(at);
      for (size_t other = 0; other < size; ++other) {
        if (rule == WeightRule::Downstream && leads_to[at][other]) expected += weight(other);
        if (rule == WeightRule::Upstream && leads_to[other][at]) expected += weight(other);
      }
      EXPECT_EQ(dag->tasks[at].priority, expected) << "seed " << seed << ", task " << at;
    }
  }
}

TEST(DagDocument, ACountTooLargeForAnIntStaysLarge) {
  const DagPtr dag = dag_with(R"({"max_active_tasks": 9223372036854775807, "max_active_runs": 4294967296,
      "tasks": [{"task_id": "a", "retries": 9223372036854775807, "max_active_tis_per_dag": 4294967296}]})");
  const Task& task = dag->tasks[0];
  EXPECT_THAT(
      (std::vector{dag->max_active_tasks, dag->max_active_runs, task.retries, task.max_active_tis_per_dag.value()}),
      ::testing::Each(2'000'000'000));
}

TEST(DagDocument, ASetupGuardsOnlyWhatLiesBeforeItsTeardown) {
  const DagPtr dag = dag_with(R"({"tasks": [
      {"task_id": "setup", "is_setup": true}, {"task_id": "near", "upstream": ["setup"]},
      {"task_id": "far", "upstream": ["near"]}, {"task_id": "outside", "upstream": ["far"]},
      {"task_id": "teardown", "is_teardown": true, "upstream": ["far", "setup"]}]})");
  EXPECT_THAT(ids_where(*dag, [](const Task& task) { return !task.indirect_setups.empty(); }), ElementsAre("far"));
}

TEST(DagDocument, ATeardownDecidesTheRunOnlyIfItAsksTo) {
  for (const bool asks : {false, true}) {
    const DagPtr dag = dag_with(fmt::format(R"({{"tasks": [{{"task_id": "work"}},
        {{"task_id": "teardown", "is_teardown": true, "on_failure_fail_dagrun": {}, "upstream": ["work"]}}]}})",
                                            asks));
    EXPECT_THAT(ids_where(*dag, &Task::is_leaf), ElementsAre(asks ? "teardown" : "work"));
  }
}

TEST(DagDocument, TheScheduleSpansItsTasksDates) {
  const DagPtr dag = dag_with(R"({"start_date": "2024-02-01T00:00:00Z", "tasks": [
      {"task_id": "early", "start_date": "2024-01-01T00:00:00Z", "end_date": "2024-02-01T00:00:00Z"},
      {"task_id": "late", "end_date": "2024-03-01T00:00:00Z"}]})");
  EXPECT_EQ(dag->restriction.earliest, parse_instant("2024-01-01").value());
  EXPECT_EQ(dag->restriction.latest, parse_instant("2024-03-01").value());
}

TEST(DagDocument, AGroupHoldsTheTasksOfTheGroupsInsideIt) {
  const DagPtr dag = dag_with(R"({"groups": [{"id": "g"}, {"id": "g.in", "parent": "g"}, {"id": "g2"}], "tasks": [
      {"task_id": "a", "group": "g"}, {"task_id": "b", "group": "g.in"}, {"task_id": "c", "group": "g2"}, {"task_id": "d"}]})");
  EXPECT_THAT(dag->tasks_in_group("g"), UnorderedElementsAre("a", "b"));
}

TEST(DagVersion, IgnoresOnlyTheValuesThatAVolatileFileComputes) {
  const Json monday = document_with(R"({"start_date": "2024-01-01T00:00:00Z", "tasks": [{"task_id": "a"}]})");
  const Json tuesday = document_with(R"({"start_date": "2024-01-02T00:00:00Z", "tasks": [{"task_id": "a"}]})");
  const Json renamed = document_with(R"({"start_date": "2024-01-01T00:00:00Z", "tasks": [{"task_id": "b"}]})");
  EXPECT_NE(version_of(monday, false), version_of(tuesday, false));
  EXPECT_EQ(version_of(monday, true), version_of(tuesday, true));
  EXPECT_NE(version_of(monday, true), version_of(renamed, true));
}

}  // namespace
}  // namespace etesian
