#pragma once

#include "store/store.hpp"

// The dialect that each DAG has run with, here or in Airflow. It outlives the runs.
namespace etesian {

struct PinnedDialect {
  std::string dag_id;
  int dialect = 3;
  /// Nothing proved it, so it says nothing about the dates of a schedule that the DAG is given later.
  bool is_assumed = false;
};
BOOST_DESCRIBE_STRUCT(PinnedDialect, (), (dag_id, dialect, is_assumed))

[[nodiscard]] std::optional<PinnedDialect> pinned_dialect(Store& store, const std::string& dag_id);
void pin_dialect(Store& store, const PinnedDialect& pinned);

/// Pins the dialects of the runs that are queued or running. A test pins none, nor does a run of a DAG whose schedule
/// is held: trying a DAG out must not settle its dates.
void pin_dialects_of_runs(Store& store, const std::vector<Run>& runs);

}  // namespace etesian
