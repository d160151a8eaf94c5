#pragma once

#include "loader/helper_jobs.hpp"

namespace etesian {

/// The DAG with its custom timetable asked once about the range, and replaced by the answer. A fault goes in `notes`.
[[nodiscard]] DagPtr with_custom_schedule(HelperJobs& helpers, const Dag& dag, Interval range, Names& notes);

}  // namespace etesian
