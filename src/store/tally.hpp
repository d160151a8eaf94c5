#pragma once

#include "store/store.hpp"

// Each finished run's task instances, counted by state, so that a list of them need not read all of history.
namespace etesian {

/// Rows `t` of dag_id, run_id, state, total and last_end, which together count every task instance once.
constexpr const char* tallies =
    "(SELECT dag_id, run_id, state, total, last_end FROM tally UNION ALL"
    " SELECT dag_id, run_id, i.state, 1, i.end_date FROM run CROSS JOIN task_instance i USING (dag_id, run_id)"
    " WHERE run.state IN ('queued', 'running')) AS t";

/// Call it once the changes are written.
void keep_tallies(Database& database, const Changes& changes);

}  // namespace etesian
