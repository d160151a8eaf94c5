#pragma once

#include "dag/dag.hpp"

namespace etesian {

/// The scheduled runs on either side of an instant, for a DAG that keeps up with its schedule.
struct Around {
  std::optional<ScheduledRun> before, at_or_after;
};

enum class Measured { ByLogicalDate, ByStart };

/// `known` is the interval of a run that the DAG has had, from which a schedule of plain periods counts.
[[nodiscard]] Around runs_around(const Dag& dag, Instant at, Measured how, std::optional<Interval> known);

}  // namespace etesian
