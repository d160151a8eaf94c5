#include "core/upcoming_runs.hpp"

namespace etesian {

std::vector<ScheduledRun> upcoming_runs(const Dag& dag, const DagStatus& status, Instant now, size_t count) {
  if (!status.is_active || dag.schedule_hold || !allows_runs(dag, RunType::Scheduled)) return {};
  if (dag.timetable->is_opaque()) return status.foreseen ? std::vector{*status.foreseen} : std::vector<ScheduledRun>{};
  // A continuous DAG's later runs depend on when this one ends.
  if (dag.timetable->waits_for_active_runs()) count = 1;
  std::optional<Interval> last = status.last_interval();
  std::vector<ScheduledRun> runs;
  while (runs.size() < count) {
    const std::optional<ScheduledRun> next = dag.timetable->next(last, dag.restriction, now);
    if (!next) break;
    runs.push_back(*next);
    last = next->interval;
  }
  return runs;
}

}  // namespace etesian
