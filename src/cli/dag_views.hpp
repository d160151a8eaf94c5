#pragma once

#include "store/store.hpp"

// Ways of showing one DAG.
namespace etesian::cli {

/// The fields of Airflow's `dags details`, then our own.
[[nodiscard]] Json dag_details(Store& store, const Dag& dag, const Path& dags_folder);

/// The graph in Graphviz's DOT language, with a box around each group.
[[nodiscard]] std::string to_dot(const Dag& dag);

/// Which period a run covers and when it starts, in words and in the DAG's zone.
[[nodiscard]] Json run_in_words(const Dag& dag, const ScheduledRun& run, Instant now);

}  // namespace etesian::cli
