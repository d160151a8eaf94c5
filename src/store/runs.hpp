#pragma once

#include "store/dag_scope.hpp"
#include "store/paging.hpp"
#include "store/store.hpp"

namespace etesian {

/// Routes look up the DAG or run that a request names with these, which check the scope. Other reads start from that.
[[nodiscard]] DagPtr find_dag(Store& store, const DagScope& scope, const std::string& dag_id);
[[nodiscard]] std::optional<Run> find_run(Store& store, const DagScope& scope, const RunKey& key);

struct RunFilter {
  std::optional<std::string> dag_id, run_id_pattern, triggering_user_name_pattern;
  Names dag_ids;
  std::vector<RunState> state;
  std::vector<RunType> run_type;
  /// The numbers of versions, one of which a task of the run must have.
  std::vector<int> dag_version;
  Range<Instant> updated_at, run_after, logical_date, start_date, end_date;
  std::optional<std::string> partition_key_pattern, partition_key_prefix_pattern;
  Range<Instant> partition_date;
};
BOOST_DESCRIBE_STRUCT(RunFilter, (),
                      (dag_id, run_id_pattern, triggering_user_name_pattern, dag_ids, state, run_type, dag_version,
                       updated_at, run_after, logical_date, start_date, end_date, partition_key_pattern,
                       partition_key_prefix_pattern, partition_date))

[[nodiscard]] Page<Run> page_of_runs(Store& store, const DagScope& scope, const RunFilter& filter,
                                     const Paging& paging);
/// The runs whose logical dates are from `from` to `to`, both included; the earliest first. A run that has no logical
/// date is found only if neither bound is given.
[[nodiscard]] std::vector<Run> runs_in_range(Store& store, const DagScope& scope, const std::string& dag_id,
                                             std::optional<Instant> from, std::optional<Instant> to);

/// What people have added to a run, or to a task if one is named. The scheduler never reads it.
struct Note {
  std::optional<std::string> note;
  /// For a run that came through the API: "ui" or "rest_api".
  std::optional<std::string> triggered_by;
};
BOOST_DESCRIBE_STRUCT(Note, (), (note, triggered_by))

[[nodiscard]] Note note_on(Store& store, const DagScope& scope, const RunKey& run, const std::string& task_id = {},
                           int map_index = -1);
/// Replaces the text. A run that has since been deleted gets none.
void put_note(Store& store, const RunKey& run, const std::optional<std::string>& text, const std::string& task_id = {},
              int map_index = -1);
/// For a run that has just been triggered. If it has a text already, that stays.
void put_first_note(Store& store, const RunKey& run, const Note& note);

}  // namespace etesian
