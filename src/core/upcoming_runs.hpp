#pragma once

#include <vector>

#include "core/records.hpp"

namespace etesian {

/// Up to `count` of the scheduled runs that have not been created yet, as they would be from `now` on.
[[nodiscard]] std::vector<ScheduledRun> upcoming_runs(const Dag& dag, const DagStatus& status, Instant now,
                                                      size_t count);

}  // namespace etesian
