#pragma once

#include "explain/plan.hpp"

namespace etesian::cli {

/// A line for each run, with a bar across the plan's range, and under it what waits and what doesn't succeed.
void print_timeline(const Plan& plan, const PlanRequest& request, bool with_tasks);

}  // namespace etesian::cli
