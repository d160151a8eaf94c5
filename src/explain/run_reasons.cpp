#include "base/text.hpp"
#include "explain/partition_reasons.hpp"
#include "explain/reasons.hpp"
#include "explain/schedule_walk.hpp"
#include "explain/wording.hpp"

namespace etesian {

Reason Reasons::of_wait(const Assessment& assessment, const Dag& dag) {
  Reason reason{.code = std::string(name_of(assessment.why)), .on = awaitables(assessment.on)};
  switch (assessment.why) {
    case Why::Paused:
      return stuck(reason.code, fmt::format("is held because '{}' is paused", dag.dag_id),
                   {"dags", "unpause", dag.dag_id});
    case Why::NotLoaded: {
      const DagStatus status = store_.dag_status(dag.dag_id).value();
      const std::string& path = status.file;
      if (status.is_suspended) return {reason.code, fmt::format("waits for {} to be loaded again", path)};
      const std::optional<DagFile> file = store_.dag_file(path);
      const bool is_broken = file && !file->errors.empty();
      const std::string cause = is_broken ? fmt::format("does not load: {}: {}", to_string(file->errors.front().where),
                                                        file->errors.front().cause)
                                          : fmt::format("is no longer defined by {}", path);
      return stuck(reason.code, fmt::format("is held because '{}' {}", dag.dag_id, cause), {"check", path});
    }
    case Why::ScheduleHeld:
      return {reason.code, "is held, because " + in_one_line(dag.schedule_hold.value()), Outlook::Stuck};
    case Why::NotDue:
      reason.text = fmt::format("is due at {}, in {}", clock_time(assessment.until.value(), dag.zone),
                                describe(*assessment.until - now_));
      return reason;
    case Why::PreviousRun:
      reason.text = "waits (wait_for_previous_run) for all of ";
      reason.outlook = Outlook::NeedsAll;
      return reason;
    case Why::MaxActiveRuns:
      reason.text = assessment.on.empty()
                        ? "can never start under " + name_of_limit(assessment.demand)
                        : fmt::format("waits for room in {}, held by ", name_of_limit(assessment.demand));
      reason.names_all = true;
      reason.outlook = assessment.on.empty() ? Outlook::Stuck : Outlook::NeedsOne;
      return reason;
    default:
      reason.text = "has nothing in its way, and is next for the scheduler";
      return reason;
  }
}

Reason Reasons::of_run(const Run& run, const Dag& dag) {
  Reason reason;
  if (is_finished(run.state)) {
    reason = of_finished(run, dag);
  } else if (run.state == RunState::Running) {
    std::vector<std::pair<int, Subject>> by_depth;
    for (const TaskInstance& task : store_.tasks(run.key())) {
      const Task* defined = dag.find(task.task_id);
      if (!is_finished(task.state)) by_depth.emplace_back(defined != nullptr ? defined->depth : 0, subject_of(task));
    }
    std::ranges::sort(by_depth);
    reason = by_depth.empty() ? of_wait({}, dag) : Reason{"unfinished", "waits for ", Outlook::NeedsAll};
    for (const auto& [depth, task] : by_depth) reason.on.push_back({task});
  } else if (const Assessment assessment = core_.assess(run); assessment.why == Why::BackfillPaused) {
    const std::string id = std::to_string(run.backfill_id.value());
    reason =
        stuck("backfill_paused", fmt::format("is held because backfill {} is paused", id), {"backfill", "unpause", id});
  } else {
    reason = of_wait(assessment, dag);
  }
  reason.state = name_of(run.state);
  return reason;
}

Reason Reasons::of_finished(const Run& run, const Dag& dag) {
  const bool succeeded = run.state == RunState::Success;
  Reason reason{.code = std::string(name_of(run.state)), .outlook = Outlook::Stuck};
  for (const TaskInstance& task : store_.tasks(run.key())) {
    if (task.state == TaskState::Failed && !task.cut_short) reason.on.push_back({subject_of(task)});
  }
  if (!succeeded) reason.commands = {command_line({"dags", "resume", run.dag_id, run.run_id})};
  if (!reason.on.empty() && (succeeded || run.reason == "task_failure")) {
    reason.text = succeeded ? "succeeded in spite of " : "failed because of ";
    reason.outlook = Outlook::NeedsAll;
    return reason;
  }
  reason.on.clear();
  const std::map<std::string, std::string> causes{
      {"timed_out", ": it passed its dagrun_timeout"},
      {"marked_failed", ": someone marked it so"},
      {"all_tasks_deadlocked", ": none of its unfinished tasks could ever start"}};
  reason.text =
      fmt::format("{} at {}{}", succeeded ? "succeeded" : "failed", clock_time(run.end_date.value_or(now_), dag.zone),
                  causes.contains(run.reason) ? causes.at(run.reason) : "");
  return reason;
}

Reason Reasons::of_missing_run(const Dag& dag, Instant date) {
  if (dag.schedule_hold) return of_wait({Why::ScheduleHeld}, dag);
  const Names trigger{"dags", "trigger", dag.dag_id, "--logical-date", to_iso(date)};
  const auto never = [&](const char* code, const std::string& cause) {
    return stuck(code, "will never come: " + cause, trigger);
  };
  if (dag.partitioning.key_format)
    return never("not_scheduled", fmt::format("the runs of '{}' have partitions, and no logical dates", dag.dag_id));
  const std::optional<Interval> last = store_.dag_status(dag.dag_id).value().last_interval();
  if (dag.timetable->is_opaque()) {
    if (last && last->start >= date)
      return never("not_scheduled", fmt::format("the timetable of '{}' is past that date", dag.dag_id));
    return {"custom_timetable",
            "comes, if that timetable has the date, no sooner than ",
            Outlook::NeedsAll,
            {{{{dag.dag_id}}}}};
  }
  const auto [before, after] = runs_around(dag, date, Measured::ByLogicalDate, last);
  if (!before && !after) {
    return stuck("not_triggered",
                 fmt::format("has yet to be triggered: '{}' has no schedule that makes it", dag.dag_id), trigger);
  }
  if (!after || after->interval.start != date) {
    Names nearest;
    for (const auto& run : {before, after}) {
      if (run) nearest.push_back(short_date(run->interval.start, dag.zone));
    }
    return never(
        "not_scheduled",
        fmt::format("the schedule of '{}' ({}) has no such logical date; its {} {}", dag.dag_id, dag.schedule_summary(),
                    before ? after ? "nearest are" : "last is" : "first is", in_a_row(nearest)));
  }
  if (last && last->start >= date) {
    return never("passed_over", fmt::format("'{}' is past that date, and its run was {}deleted", dag.dag_id,
                                            dag.catchup ? "" : "passed over (catchup is off) or "));
  }
  const auto next = dag.timetable->next(last, dag.restriction, now_);
  if (next && next->interval.start > date) {
    return never("passed_over", fmt::format("'{}' has catchup off, and will pass over that date", dag.dag_id));
  }
  const Assessment assessment = core_.assess(dag);
  const bool is_early = after->run_after > now_ && assessment.why != Why::Paused && assessment.why != Why::NotLoaded;
  return of_wait(is_early ? Assessment{.why = Why::NotDue, .until = after->run_after} : assessment, dag);
}

Reason Reasons::of_schedule(const Dag& dag) {
  const Assessment assessment = core_.assess(dag);
  if (assessment.why != Why::NothingInTheWay && assessment.why != Why::MaxActiveRuns) return of_wait(assessment, dag);
  const DagStatus status = store_.dag_status(dag.dag_id).value();
  if (const auto& error = status.timetable_error) {
    return stuck("timetable_error", fmt::format("cannot be made: {}: {}", to_string(error->where), error->cause),
                 {"dags", "next-execution", dag.dag_id});
  }
  if (dag.partitioning.mappers) return reason_of_partitions(store_, dag);
  auto next =
      dag.timetable->is_opaque() ? status.foreseen : dag.timetable->next(status.last_interval(), dag.restriction, now_);
  if (!allows_runs(dag, RunType::Scheduled)) next.reset();
  if (next && next->run_after <= now_) return of_wait(assessment, dag);

  Names missing;
  const std::vector<QueuedAsset> queue = store_.queued_assets(dag.dag_id);
  for (const AssetRef& asset : dag.triggered_by ? dag.triggered_by->refs() : std::vector<AssetRef>{}) {
    const auto is_it = [&](const QueuedAsset& one) { return asset.names(one.name, one.uri, one.aliases); };
    if (std::ranges::none_of(queue, is_it)) {
      missing.push_back(fmt::format("'{}'", asset.name.value_or(asset.uri.value_or(asset.alias.value_or("")))));
    }
  }
  if (next) {
    Reason reason = of_wait({.why = Why::NotDue, .until = next->run_after}, dag);
    if (const auto& [start, end] = next->interval; start != end) {
      reason.text += fmt::format(", once its period from {} to {} is over", short_date(start, dag.zone),
                                 short_date(end, dag.zone));
    }
    if (next->partition) reason.text += fmt::format(", for the partition '{}'", next->partition->key);
    if (!missing.empty()) reason.text += "; or sooner, on updates of " + in_a_row(missing);
    return reason;
  }
  if (dag.triggered_by && (missing.empty() || assessment.why != Why::NothingInTheWay)) return of_wait(assessment, dag);
  if (dag.triggered_by) {
    return {"assets", fmt::format("waits for its assets: {} {} not been updated since its last run", in_a_row(missing),
                                  missing.size() == 1 ? "has" : "have")};
  }
  const bool has_ended = dag.timetable->is_periodic() || status.last_interval();
  std::string cause = has_ended ? "its schedule has no more runs" : "the DAG has no schedule";
  if (dag.timetable->is_periodic() && !dag.restriction.earliest) cause = "its schedule has no start_date to count from";
  if (dag.timetable->is_opaque()) cause = "its custom timetable has given the service no next run";
  return stuck("not_triggered", "comes only when it is triggered: " + cause, {"dags", "trigger", dag.dag_id});
}

}  // namespace etesian
