#pragma once

#include <map>

#include "core/commands.hpp"
#include "protocol/queries.hpp"

// What users' SQLAlchemy sessions read and write. Their SQL runs in their own process, on pages of these views.
namespace etesian {

enum class ViewName { Runs, Instances, XComs, Dags, Variables, Connections, Pools };
constexpr auto names_of(ViewName) {
  return std::to_array<std::string_view>(
      {"dag_run", "task_instance", "xcom", "dag", "variable", "connection", "slot_pool"});
}

/// A row's place in its view. The default comes before every row. A view with one name for a key has it in `key`.
struct ViewKey {
  std::string dag_id, run_id, task_id;
  int map_index = -2;
  std::string key;
};
BOOST_DESCRIBE_STRUCT(ViewKey, (), (dag_id, run_id, task_id, map_index, key))

struct ViewQuery {
  ViewName view = ViewName::Runs;
  /// The part of the history to go through. `run_id` needs `dag_id`.
  std::optional<std::string> dag_id, run_id;
  std::optional<ViewKey> after;
  /// By column. They leave rows out of a page, and don't shorten the search.
  std::map<std::string, Names> one_of;
  /// Both ends are included.
  std::map<std::string, std::pair<Instant, Instant>> between;
  /// Adds what is secret or costly: values of XComs and Variables, passwords and extras, and the use of pools.
  bool with_values = false;
};
BOOST_DESCRIBE_STRUCT(ViewQuery, (), (view, dag_id, run_id, after, one_of, between, with_values))

struct ViewPage {
  Json rows = Json::array();
  /// The `after` of the next page, if there may be one. A page with no rows can have it too.
  std::optional<ViewKey> next;
};
BOOST_DESCRIBE_STRUCT(ViewPage, (), (rows, next))

/// A run's note, or a task's if one is named.
struct NoteChange {
  RunKey run;
  std::string task_id;
  int map_index = -1;
  std::optional<std::string> text;
};
BOOST_DESCRIBE_STRUCT(NoteChange, (), (run, task_id, map_index, text))

/// It has one of these.
struct ViewChange {
  std::optional<Variable> variable;
  /// As `connection.get` gives one.
  Json connection;
  std::optional<std::string> delete_variable, delete_connection;
  std::optional<NoteChange> note;

  // The rest become commands.
  std::optional<Pool> pool;
  std::optional<DeletePool> delete_pool;
  std::optional<SetPaused> pause;
  std::optional<ClearTasks> clear;
  std::optional<MarkTasks> mark;
  std::optional<MarkRun> mark_run;
  std::optional<DeleteRun> delete_run;
};
BOOST_DESCRIBE_STRUCT(ViewChange, (),
                      (variable, connection, delete_variable, delete_connection, note, pool, delete_pool, pause, clear,
                       mark, mark_run, delete_run))

}  // namespace etesian
