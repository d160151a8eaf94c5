#pragma once

#include "store/dag_scope.hpp"
#include "store/paging.hpp"
#include "store/store.hpp"

namespace etesian {

struct RunFilter {
  std::optional<std::string> dag_id, run_id_pattern, triggering_user_name_pattern;
  Names dag_ids;
  std::vector<RunState> state;
  std::vector<RunType> run_type;
  /// The numbers of versions, one of which a task of the run must have.
  std::vector<int> dag_version;
  Range<Instant> updated_at, run_after, logical_date, start_date, end_date;
};
BOOST_DESCRIBE_STRUCT(RunFilter, (),
                      (dag_id, run_id_pattern, triggering_user_name_pattern, dag_ids, state, run_type, dag_version,
                       updated_at, run_after, logical_date, start_date, end_date))

[[nodiscard]] Page<Run> page_of_runs(Store& store, const DagScope& scope, const RunFilter& filter,
                                     const Paging& paging);

}  // namespace etesian
