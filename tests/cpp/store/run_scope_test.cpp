#include <gmock/gmock.h>

#include "store/approvals.hpp"
#include "store/backfills.hpp"
#include "store/callbacks.hpp"
#include "store/instances.hpp"
#include "store/overview.hpp"
#include "store/runs.hpp"
#include "store/xcoms.hpp"
#include "story.hpp"

namespace etesian {
namespace {

/// The DAGs "open" and "shut" have the same history: a run that has ended and one that goes on, with two tasks each.
/// Those of "shut" end later, so that they lead a list of the latest.
class RunScope : public Story {
 protected:
  RunScope() {
    add_history("open", 1);
    add_history("shut", 2);
  }

  void add_history(const std::string& id, int number) {
    load(fmt::format(R"("dag_id": "{}", "display_name": "Shown", "schedule": null,
                        "tasks": [{{"task_id": "a", "outlets": [{{"name": "orders"}}]}}, {{"task_id": "b"}}])",
                     id));
    const std::string version = store.dag(id)->version;
    store.put_dag_file({.path = store.dag_status(id)->file});
    Changes changes{.backfills = {{.id = number, .dag_id = id}}};
    for (const auto& [run_id, state] : {std::pair("ended", RunState::Success), std::pair("going", RunState::Running)}) {
      changes.runs.push_back({.dag_id = id,
                              .run_id = run_id,
                              .state = state,
                              .logical_date = day(is_finished(state) ? 1 : 2),
                              .backfill_id = number});
      for (const char* task_id : {"a", "b"}) {
        changes.tasks.push_back({.dag_id = id,
                                 .run_id = run_id,
                                 .task_id = task_id,
                                 .state = TaskState::Success,
                                 .end_date = day((is_finished(state) ? 10 : 5) + number),
                                 .dag_version = version});
      }
    }
    changes.past_tries = {task_of(id)};
    changes.xcoms = {{id, "ended", "a", -1, "_link_docs"}};
    changes.callbacks = {{.id = id, .dag_id = id, .run_id = "ended", .created_at = day(number)}};
    changes.approvals = {{id, "ended", "a"}};
    changes.rendered = {{id, "ended", "a"}};
    store.apply(changes);
    put_note(store, {id, "ended"}, "a note");
  }

  static TaskInstance task_of(const std::string& dag_id) { return {dag_id, "ended", "a"}; }

  /// "open open of 4": the DAG of each row, and the total.
  template <class Row>
  static std::string summary(const Page<Row>& page) {
    std::string text;
    for (const Row& row : page.rows) text += row.dag_id + ' ';
    return fmt::format("{}of {}", text, page.total);
  }
  template <class Row>
  static std::string summary(const std::vector<Row>& rows) {
    return summary(Page<Row>{rows, std::ssize(rows)});
  }

  Store& store = world.store;
  const DagScope only_open{std::set<std::string>{"open"}}, no_dags{std::set<std::string>{}};
};

TEST_F(RunScope, AListHasAndCountsOnlyTheScopesRows) {
  // A full page makes the store count.
  const Paging one{.limit = 1};
  const auto instances = [this](const InstanceFilter& filter, const std::string& order_by) {
    return [this, filter, order_by](const DagScope& scope) {
      return summary(page_of_instances(store, scope, filter, {.limit = 1, .order_by = {order_by}}));
    };
  };
  const struct {
    const char* story;
    std::function<std::string(const DagScope&)> list;
    const char *of_all, *of_open;
  } cases[] = {
      {"runs", [&](auto& scope) { return summary(page_of_runs(store, scope, {}, one)); }, "open of 4", "open of 2"},
      {"runs of a DAG that is asked for by name",
       [&](auto& scope) { return summary(page_of_runs(store, scope, {.dag_ids = {"shut"}}, one)); }, "shut of 2",
       "of 0"},
      {"instances, counted by the run", instances({}, "map_index"), "open of 8", "open of 4"},
      {"instances in a state", instances({.state = {TaskState::Success}}, "-id"), "shut of 8", "open of 4"},
      {"the instances that ended last", instances({}, "-end_date"), "shut of 8", "open of 4"},
      {"instances that ended lately", instances({.end_date = {.gte = day(11)}}, "-id"), "shut of 4", "open of 2"},
      {"instances, counted one by one", instances({.task_id = "a"}, "-operator"), "shut of 4", "open of 2"},
      {"instances of a run's id", instances({.dag_run_id = "going"}, "-run_after"), "shut of 4", "open of 2"},
      {"instances by their definition", instances({.pool = {"default_pool"}}, "-id"), "shut of 8", "open of 4"},
      {"XComs", [&](auto& scope) { return summary(page_of_xcoms(store, scope, {}, one)); }, "open of 2", "open of 1"},
      {"backfills", [&](auto& scope) { return summary(page_of_backfills(store, scope, {}, one)); }, "open of 2",
       "open of 1"},
      {"callbacks", [&](auto& scope) { return summary(page_of_callbacks(store, scope, {}, one)); }, "open of 2",
       "open of 1"},
      {"the latest callback", [&](auto& scope) { return summary(latest_callbacks(store, scope, {}, 1)); }, "shut of 1",
       "open of 1"},
      {"tasks that have asked", [&](auto& scope) { return summary(page_of_askers(store, scope, {}, one)); },
       "open of 2", "open of 1"},
      {"approvals", [&](auto& scope) { return std::to_string(find_approvals(store, scope, {}, {}, true).size()); }, "2",
       "1"},
      {"DAGs", [&](auto& scope) { return summary(dag_lines(store, scope)); }, "open shut of 2", "open of 1"},
      {"uses of assets", [&](auto& scope) { return std::to_string(asset_lines(store, scope).size()); }, "2", "1"},
  };
  for (const auto& one_case : cases) {
    EXPECT_EQ(one_case.list(all_dags), one_case.of_all) << one_case.story;
    EXPECT_EQ(one_case.list(only_open), one_case.of_open) << one_case.story;
    EXPECT_THAT(one_case.list(no_dags), ::testing::AnyOf("of 0", "0")) << one_case.story;
  }
}

TEST_F(RunScope, NothingOfADagOutsideTheScopeIsFound) {
  const auto found = [&](const DagScope& scope, const std::string& id) {
    const RunKey run{id, "ended"};
    const Backfill backfill = store.backfill(id == "open" ? 1 : 2).value();
    return std::map<std::string, bool>{
        {"find_dag", find_dag(store, scope, id) != nullptr},
        {"find_run", find_run(store, scope, run).has_value()},
        {"find_backfill", find_backfill(store, scope, backfill.id).has_value()},
        {"find_callback", find_callback(store, scope, id).has_value()},
        {"runs_in_range", !runs_in_range(store, scope, id, {}, {}).empty()},
        {"note_on", note_on(store, scope, run).note.has_value()},
        {"past_tries", !past_tries(store, scope, task_of(id)).empty()},
        {"rendered_of", rendered_of(store, scope, task_of(id)).has_value()},
        {"links_of", !links_of(store, scope, task_of(id)).empty()},
        {"progress_of", !progress_of(store, scope, backfill).runs.empty()},
        {"completion_of sees the run that goes on", !completion_of(store, scope, backfill)},
        {"display_name", display_name(store, scope, id) != id},
        {"version_line", version_line(store, scope, id, store.dag(id)->version).has_value()},
        {"versions_in_run", !versions_in_run(store, scope, run).empty()},
        {"file_line", file_line(store, scope, store.dag_status(id).value()).has_value()},
        {"run_lines", !run_lines(store, scope, id, 10, 0).empty()},
        {"run_line", run_line(store, scope, run).has_value()},
        {"count_runs", count_runs(store, scope, id) > 0},
        {"count_later_runs", count_later_runs(store, scope, run) > 0},
        {"state_lines", !state_lines(store, scope, run).empty()},
        {"present_try_lines", !present_try_lines(store, scope, run).empty()},
        {"past_try_lines", !past_try_lines(store, scope, run).empty()},
    };
  };
  for (const auto& [query, is_found] : found(all_dags, "shut")) EXPECT_TRUE(is_found) << query;
  for (const auto& [query, is_found] : found(only_open, "open")) EXPECT_TRUE(is_found) << query;
  for (const auto& [query, is_found] : found(only_open, "shut")) EXPECT_FALSE(is_found) << query;
}

}  // namespace
}  // namespace etesian
