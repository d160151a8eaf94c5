#pragma once

#include "store/store.hpp"

// The table `tally` counts each finished run's task instances by state, and has the latest end among them, so that a
// list of instances need not read all of history.
namespace etesian {

/// Call it once the changes are written.
void keep_state_counts(Database& database, const Changes& changes);

}  // namespace etesian
