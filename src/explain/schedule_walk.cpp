#include "explain/schedule_walk.hpp"

namespace etesian {
namespace {

/// Whether the runs fall on the same instants wherever the walk begins, as those of a cron expression do.
bool is_on_the_calendar(const Timetable& timetable, Instant near) {
  const Instant odd = std::chrono::floor<std::chrono::seconds>(near) + Duration(1);
  const auto first = timetable.next(std::nullopt, {.earliest = odd, .catchup = true}, odd);
  return !first || (first->interval.start != odd && first->run_after != odd);
}

}  // namespace

Around runs_around(const Dag& dag, Instant at, Measured how, std::optional<Interval> known) {
  const Timetable& timetable = *dag.timetable;
  const Restriction every{dag.restriction.earliest, dag.restriction.latest, true};
  const auto walk = [&](std::optional<ScheduledRun> run) {
    Around around;
    while (run && (how == Measured::ByStart ? run->run_after : run->interval.start) < at) {
      around.before = run;
      run = timetable.next(run->interval, every, at);
    }
    around.at_or_after = run;
    return around;
  };
  if (timetable.waits_for_active_runs()) return {};
  if (!timetable.is_periodic()) return walk(timetable.next(std::nullopt, every, at));
  const bool can_jump = is_on_the_calendar(timetable, at);
  if (!can_jump && known && known->end < at) return walk(ScheduledRun{*known, known->end});
  if (!can_jump && dag.catchup) return walk(timetable.next(std::nullopt, every, at));

  for (Duration back = std::chrono::hours(3);; back *= 9) {
    const Restriction recent{std::max(every.earliest, {at - back}), every.latest, true};
    Around around = walk(timetable.next(std::nullopt, can_jump ? recent : dag.restriction, at - back));
    if (around.before || at - back <= every.earliest || back > std::chrono::years(10)) return around;
  }
}

}  // namespace etesian
