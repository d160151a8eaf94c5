#include <gmock/gmock.h>

#include "store/asset_events.hpp"
#include "store/assets.hpp"
#include "store/change_feed.hpp"
#include "store/dags.hpp"
#include "store/definitions.hpp"
#include "store/event_log.hpp"
#include "store/findings.hpp"
#include "store/sources.hpp"
#include "store/statistics.hpp"
#include "world.hpp"

namespace etesian {
namespace {

/// The DAGs "a" and "b" each have one row of every kind. Each test runs for every scope, with the ids inside it.
class CatalogScope : public ::testing::TestWithParam<DagScope> {
 protected:
  CatalogScope() {
    check::Findings findings;
    for (const std::string id : {"a", "b"}) {
      add_dag(id);
      findings.push_back({.code = check::Code::PoolTooSmall, .dag_id = id, .message = "there is no pool"});
      if (scope.contains(id)) inside.push_back(id);
    }
    replace_findings(store, findings);
  }

  void add_dag(const std::string& id) {
    const std::string text = fmt::format(R"({{"format": 1, "dag_id": "{0}", "dialect": 3, "tags": ["{0}"],
        "schedule": {{"kind": "none"}}, "triggered_by": {1}, "tasks": [{{"task_id": "t", "outlets": [{1}]}}]}})",
                                         id, R"({"name": "orders", "uri": "s3://orders"})");
    store.put_dag(parse_dag(Json::parse(text), "v").value(), text);
    store.put_dag_file({.path = id, .dag_ids = {id}, .errors = {{.cause = "broken"}}});
    put_logged_event(store, {.event = id, .dag_id = id});
    store.apply(
        {.dags = {{.dag_id = id, .file = id, .version = "v"}},
         .runs = {{.dag_id = id, .run_id = "r", .state = RunState::Running, .start_date = new_year}},
         .tasks =
             {{.dag_id = id, .run_id = "r", .task_id = "t", .state = TaskState::Running, .pool = "p", .pool_slots = 1}},
         .callbacks = {{.id = id, .dag_id = id, .run_id = "r"}},
         .asset_events =
             {{.id = store.last_asset_event_id() + 1, .name = "orders", .uri = "s3://orders", .source_dag_id = id}},
         .asset_deliveries = {{id, 1, "r"}}});
    store.apply({.queued_assets = {{id, "orders", "s3://orders"}}});
  }

  template <class Row, class Id>
  void expect_inside(const std::vector<Row>& rows, Id Row::*member) {
    std::vector<Id> ids;
    for (const Row& row : rows) ids.push_back(row.*member);
    EXPECT_THAT(ids, ::testing::ElementsAreArray(inside));
  }

  /// A page with no rows has its total counted by a query of its own.
  template <class Query, class Member>
  void expect_pages_inside(const Query& query, Member member) {
    expect_inside(query(Paging{}).rows, member);
    EXPECT_EQ(query(Paging{.limit = 0}).total, std::ssize(inside));
  }

  const DagScope& scope = GetParam();
  Store store = test_store();
  Names inside;
};

INSTANTIATE_TEST_SUITE_P(Scopes, CatalogScope,
                         ::testing::Values(DagScope{}, DagScope{std::set<std::string>{"a"}},
                                           DagScope{std::set<std::string>{"b", "gone"}},
                                           DagScope{std::set<std::string>{}}));

TEST_P(CatalogScope, DagsAndTags) {
  expect_pages_inside([&](const Paging& paging) { return page_of_dags(store, scope, {}, paging); }, &DagStatus::dag_id);
  const DagFilter running{.dag_run_state = {RunState::Running}};
  expect_pages_inside([&](const Paging& paging) { return page_of_dags(store, scope, running, paging); },
                      &DagStatus::dag_id);
  expect_pages_inside([&](const Paging& paging) { return page_of_tags(store, scope, {}, paging); }, &Tag::name);
}

TEST_P(CatalogScope, VersionsAndFiles) {
  expect_pages_inside([&](const Paging& paging) { return page_of_versions(store, scope, {}, paging); },
                      &VersionKey::dag_id);
  expect_pages_inside([&](const Paging& paging) { return page_of_broken_files(store, scope, {}, paging); },
                      &DagFile::path);
  expect_inside(file_load_times(store, scope), &FileLoadTime::path);
}

TEST_P(CatalogScope, Findings) {
  expect_inside(stored_findings(store, scope), &check::Finding::dag_id);
  expect_pages_inside([&](const Paging& paging) { return page_of_dag_warnings(store, scope, {}, paging); },
                      &DagWarning::dag_id);
}

TEST_P(CatalogScope, UsesOfAnAsset) {
  const KnownAsset asset = find_known_asset(store, 1).value();
  std::vector<AssetUse> uses = uses_of(store, scope, asset);
  EXPECT_EQ(std::erase_if(uses, [](const AssetUse& use) { return use.role == "trigger"; }), inside.size());
  expect_inside(uses, &AssetUse::dag_id);
  EXPECT_EQ(asset_producers(store, scope, {asset.name, asset.uri}), inside);
  EXPECT_EQ(asset_dependents(store, scope, {asset.name, asset.uri}), inside);
  EXPECT_EQ(page_of_assets(store, scope, {}, {}).total, 1);
  EXPECT_EQ(page_of_assets(store, scope, {.dag_ids = {"b"}}, {}).total, scope.contains("b") ? 1 : 0);
}

TEST_P(CatalogScope, AssetEvents) {
  expect_pages_inside([&](const Paging& paging) { return page_of_asset_events(store, scope, {}, paging); },
                      &AssetEvent::source_dag_id);
  const std::optional<AssetEvent> last = last_asset_event(store, scope, "orders", "s3://orders");
  EXPECT_EQ(last ? last->source_dag_id : "none", inside.empty() ? "none" : inside.back());
  expect_inside(runs_triggered_by(store, scope, {.id = 1}), &etesian::Run::dag_id);
  expect_inside(asset_queue_entries(store, scope, {}), &AssetQueueEntry::dag_id);

  store.apply({.asset_events = {{.id = 3, .name = "orders", .uri = "s3://orders"}}});
  EXPECT_EQ(page_of_asset_events(store, scope, {}, {}).total, std::ssize(inside) + 1) << "no DAG made that one";
}

TEST_P(CatalogScope, EventLog) {
  expect_pages_inside([&](const Paging& paging) { return page_of_logged_events(store, scope, {}, paging); },
                      &LoggedEvent::dag_id);
  EXPECT_EQ(find_logged_event(store, scope, 1).has_value(), scope.contains("a"));

  put_logged_event(store, {.event = "login"});
  EXPECT_EQ(page_of_logged_events(store, scope, {}, {}).total, std::ssize(inside) + 1);
  EXPECT_TRUE(find_logged_event(store, scope, 3));
}

TEST_P(CatalogScope, ChangeFeed) {
  std::vector<Change> changes = changes_after(store, scope, 0).value();
  EXPECT_EQ(std::ranges::count(changes, "file", &Change::kind), 1) << "it is of no DAG";
  std::erase_if(changes, [](const Change& change) { return change.kind != "run"; });
  expect_inside(changes, &Change::dag_id);
}

TEST_P(CatalogScope, Statistics) {
  const long long count = std::ssize(inside);
  WorkTotals totals = count_work(store, scope);
  EXPECT_EQ(totals.unpaused_dags, count);
  EXPECT_EQ(totals.runs["running"], count);
  EXPECT_EQ(totals.instances_of_running_runs["running"], count);
  EXPECT_EQ(totals.callbacks["pending"], count);
  EXPECT_EQ(use_of_pools(store, scope)["p"].running, count);
  EXPECT_EQ(runs_started_after(store, scope, new_year - std::chrono::hours(1)).size(), inside.size());
  Names counted_ids;
  for (const auto& [dag_id, counts] : count_runs_by_dag(store, scope, {})) counted_ids.push_back(dag_id);
  EXPECT_EQ(counted_ids, inside);

  store.apply({.dags = {{.dag_id = "a", .version = "v", .is_paused = true}}});
  EXPECT_EQ(count_work(store, scope).paused_dags, scope.contains("a") ? 1 : 0);
}

}  // namespace
}  // namespace etesian
