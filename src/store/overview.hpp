#pragma once

#include "store/dag_scope.hpp"
#include "store/store.hpp"

// What replies and the web UI's views show: a few columns of many rows, each found through an index.
namespace etesian {

struct DagLine {
  std::string dag_id, version, display_name;
  Names tags;
  bool is_paused = false;
  /// When its file was last read.
  std::optional<Instant> loaded_at;
  std::optional<RunState> latest_state;
  bool is_running = false;
};
BOOST_DESCRIBE_STRUCT(DagLine, (),
                      (dag_id, version, display_name, tags, is_paused, loaded_at, latest_state, is_running))

/// By id, every DAG that the folder defines, or did until its file broke.
[[nodiscard]] std::vector<DagLine> dag_lines(Store& store, const DagScope& scope);

/// That of the newest version, or else the id.
[[nodiscard]] std::string display_name(Store& store, const DagScope& scope, const std::string& dag_id);

struct VersionLine {
  int number = 0;
  Instant created_at;
  std::string display_name;
};
BOOST_DESCRIBE_STRUCT(VersionLine, (), (number, created_at, display_name))

[[nodiscard]] std::optional<VersionLine> version_line(Store& store, const DagScope& scope, const std::string& dag_id,
                                                      const std::string& version);
/// The versions that a run's tasks have, the oldest first.
[[nodiscard]] Names versions_in_run(Store& store, const DagScope& scope, const RunKey& run);

/// A DagFile without its inputs, which take long to parse.
struct FileLine {
  Instant loaded_at;
  long long load_micros = 0;
  std::string errors;
};
BOOST_DESCRIBE_STRUCT(FileLine, (), (loaded_at, load_micros, errors))

[[nodiscard]] std::optional<FileLine> file_line(Store& store, const DagScope& scope, const DagStatus& dag);

struct RunLine {
  std::string run_id;
  RunType run_type = RunType::Manual;
  RunState state = RunState::Queued;
  std::optional<Instant> logical_date, data_interval_start, data_interval_end;
  Instant run_after;
  std::optional<Instant> start_date, end_date;
};
BOOST_DESCRIBE_STRUCT(RunLine, (),
                      (run_id, run_type, state, logical_date, data_interval_start, data_interval_end, run_after,
                       start_date, end_date))

/// The latest first.
[[nodiscard]] std::vector<RunLine> run_lines(Store& store, const DagScope& scope, const std::string& dag_id, int limit,
                                             int offset);
[[nodiscard]] std::optional<RunLine> run_line(Store& store, const DagScope& scope, const RunKey& run);
[[nodiscard]] int count_runs(Store& store, const DagScope& scope, const std::string& dag_id);
/// The run's offset in run_lines; 0 if there is no such run.
[[nodiscard]] int count_later_runs(Store& store, const DagScope& scope, const RunKey& run);

struct StateLine {
  std::string task_id;
  TaskState state = TaskState::None;
};
BOOST_DESCRIBE_STRUCT(StateLine, (), (task_id, state))

[[nodiscard]] std::vector<StateLine> state_lines(Store& store, const DagScope& scope, const RunKey& run);

struct TryLine {
  std::string task_id;
  int map_index = -1;
  TaskState state = TaskState::None;
  int try_number = 0;
  std::optional<Instant> start_date, end_date;
};
BOOST_DESCRIBE_STRUCT(TryLine, (), (task_id, map_index, state, try_number, start_date, end_date))

[[nodiscard]] std::vector<TryLine> present_try_lines(Store& store, const DagScope& scope, const RunKey& run);
[[nodiscard]] std::vector<TryLine> past_try_lines(Store& store, const DagScope& scope, const RunKey& run);

struct AssetLine {
  std::string dag_id;
  /// Otherwise the asset triggers the DAG.
  bool is_outlet = false;
  std::optional<std::string> name, uri, alias;
};
BOOST_DESCRIBE_STRUCT(AssetLine, (), (dag_id, is_outlet, name, uri, alias))

[[nodiscard]] std::vector<AssetLine> asset_lines(Store& store, const DagScope& scope);

}  // namespace etesian
