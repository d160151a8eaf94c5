#pragma once

#include <optional>
#include <vector>

#include "core/records.hpp"

namespace etesian {

@ @DOC @ @[ [nodiscard] ] std::vector<ScheduledRun> upcoming_runs(const Dag& dag, const DagStatus& status, Instant now,
                                                                  size_t count);

}  // namespace etesian
