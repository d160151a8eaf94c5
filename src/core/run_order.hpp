#pragma once

#include <algorithm>

#include "dag/dag.hpp"

namespace etesian {

/// Whether its runs can only be made oldest first, since each waits for the one before.
[[nodiscard]] inline bool must_run_in_order(const Dag& dag) {
  return dag.wait_for_previous_run || std::ranges::any_of(dag.tasks, &Task::depends_on_past);
}

}  // namespace etesian
