#pragma once

#include "loader/toolkit.hpp"

namespace etesian {

/// The DAG with its custom timetable asked once about the range, and replaced by the answer. A fault goes in `notes`.
[[nodiscard]] DagPtr with_custom_schedule(Toolkit& toolkit, const Dag& dag, Interval range, Names& notes);

}  // namespace etesian
