#include <set>

#include "check/checks.hpp"
#include "check/sensors.hpp"
#include "check/skipping.hpp"
#include "check/wording.hpp"

namespace etesian::check {
namespace {

/// The logical date of the first run that has the sensor, if the DAG were switched on now.
std::optional<Instant> first_date_of(const KnownWait& wait, Instant now) {
  constexpr int most_runs = 1'000'000;
  const Dag& dag = *wait.own.dag;
  auto run = dag.timetable->next(std::nullopt, dag.restriction, now);
  for (int count = 0; run && run->interval.start < wait.task.start_date; ++count) {
    if (count == most_runs) return std::nullopt;
    run = dag.timetable->next(run->interval, dag.restriction, now);
  }
  return run ? std::optional(run->interval.start) : std::nullopt;
}

/// The first logical date for which everything that is awaited exists.
std::optional<Instant> awaited_start(const KnownWait& wait) {
  const Dag& target = *wait.target.dag;
  std::optional<Instant> start = target.restriction.earliest;
  for (const std::string& id : wait.ref.task_ids) {
    if (const Task* task = target.find(id)) start = std::max(start, task->start_date);
  }
  return start;
}

std::optional<Finding> judge_first_run(const KnownWait& wait, Instant now) {
  const Dag& dag = *wait.own.dag;
  const std::optional<Instant> first = first_date_of(wait, now);
  if (!first) return std::nullopt;
  const Instant awaited = *first - wait.delta;
  const std::optional<Instant> start = awaited_start(wait);
  const bool waits_for_itself = &wait.own == &wait.target;
  const std::string opening =
      fmt::format("in the first run, of {}, sensor '{}' waits for ", to_iso(*first, dag.zone), wait.task.task_id);
  const std::string own_fix =
      "use DAG(wait_for_previous_run=True) in place of the sensor, or branch around the sensor in the first run";
  if (awaited < start) {
    const bool is_certain =
        (dag.catchup || *first > now) && !start_date_moves(wait.own) && !start_date_moves(wait.target);
    const std::string whose = waits_for_itself ? "its own DAG" : fmt::format("DAG '{}'", wait.ref.dag_id);
    return finding_at(
        {dag, &wait.task}, Code::FirstRunDeadlock, error_if(is_certain),
        opening + fmt::format("the run of {} of {}, which never comes: that is before its start_date, {}{}",
                              to_iso(awaited, dag.zone), whose, to_iso(*start, dag.zone),
                              waits_for_itself ? ". Each later run waits for the one before" : ""),
        waits_for_itself
            ? own_fix
            : fmt::format("start '{}' at {} or earlier, or give the sensor a start_date of {} or later",
                          wait.ref.dag_id, to_iso(awaited, dag.zone), to_iso(*start + wait.delta, dag.zone)));
  }
  if (!waits_for_itself || dag.catchup || wait.delta <= Duration::zero() || wait.task.start_date > now)
    return std::nullopt;
  // A DAG that is running already is past this. The date stays out of the message, which would change every day.
  return finding_at(
      {dag, &wait.task}, Code::FirstRunDeadlock, Severity::Warning,
      fmt::format("in the first run, sensor '{}' waits for the run {} earlier, which is never made, since "
                  "catchup is off",
                  wait.task.task_id, describe(wait.delta)),
      own_fix);
}

}  // namespace

void check_first_run_deadlock(const Project& project, Findings& findings) {
  std::set<std::pair<std::string, std::string>> mismatched;
  for (const Finding& one : findings) {
    if (one.code == Code::ScheduleMismatch) mismatched.emplace(*one.dag_id, *one.task_id);
  }
  for (const KnownWait& wait : known_waits(project)) {
    const bool has_way_around = wait.ref.gives_up || can_be_bypassed(wait.own, wait.task);
    if (has_way_around || !has_known_dates(wait.own) ||
        mismatched.contains({wait.own.dag->dag_id, wait.task.task_id})) {
      continue;
    }
    if (std::optional<Finding> finding = judge_first_run(wait, project.now)) findings.push_back(std::move(*finding));
  }
}

}  // namespace etesian::check
