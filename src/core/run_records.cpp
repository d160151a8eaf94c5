#include "core/run_records.hpp"

#include <functional>

#include "base/text.hpp"
#include "core/deadlines.hpp"

namespace etesian {
namespace {

Run blank_run(const Dag& dag, RunType type, std::optional<Instant> logical_date, Instant run_after, Instant now) {
  const bool by_logical_date =
      logical_date && (type == RunType::Scheduled || dialect_has(dag.dialect, "run_ids_use_logical_date"));
  return {.dag_id = dag.dag_id,
          .run_id = fmt::format("{}__{}", name_of(type), to_iso(by_logical_date ? *logical_date : run_after)),
          .run_type = type,
          .logical_date = logical_date,
          .run_after = run_after,
          .created_at = now};
}

void cover(Run& run, const Interval& interval) {
  run.data_interval_start = interval.start;
  run.data_interval_end = interval.end;
}

}  // namespace

Run scheduled_run(const Dag& dag, const ScheduledRun& due, RunType type, History& history, Instant now) {
  Run run = blank_run(dag, type, due.logical_date(), due.run_after, now);
  if (run.logical_date) cover(run, due.interval);
  if (const auto& partition = due.partition) {
    run.partition_key = partition->key;
    run.partition_date = partition->date;
    // A partition can have several runs.
    run.run_id += fmt::format("__{}__{}", partition->key, digest(dag.dag_id + to_iso(now)).substr(0, 8));
  }
  if (due.run_id) run.run_id = *due.run_id;
  // After a change of schedule, a run for another logical date can have this id.
  while (history.run(run.key())) run.run_id += "_1";
  return run;
}

Run manual_run(const Dag& dag, std::optional<Instant> logical_date, Instant run_after, Instant now,
               const std::optional<ScheduledRun>& inferred) {
  Run run = blank_run(dag, RunType::Manual, logical_date, run_after, now);
  if (logical_date) {
    cover(run, inferred ? inferred->interval : dag.timetable->manual_interval(*logical_date));
  } else {
    run.run_id += "_" + digest(dag.dag_id + to_iso(now)).substr(0, 8);
  }
  if (inferred && inferred->run_id) run.run_id = *inferred->run_id;
  return run;
}

bool is_of_schedule(const Run& run) { return run.run_type == RunType::Scheduled || run.run_type == RunType::Backfill; }

void move_schedule_to(DagStatus& status, const Run* last) {
  std::optional<Interval> place = last != nullptr ? last->interval() : std::nullopt;
  status.last_partition.reset();
  if (last != nullptr && last->partition_key) {
    status.last_partition = Partition{*last->partition_key, last->partition_date, place.has_value()};
    if (!place) place = Interval{last->run_after, last->run_after};
  }
  status.last_interval_start = place ? std::optional(place->start) : std::nullopt;
  status.last_interval_end = place ? std::optional(place->end) : std::nullopt;
}

bool belongs_in(const Run& run, const Dag& dag, const Task& task) {
  if (!run.logical_date) return true;
  if (run.run_type == RunType::Backfill) {
    // A date after the end of the whole DAG can only have been asked for in order to run everything.
    const bool has_retired = task.end_date && *task.end_date < *run.logical_date &&
                             *run.logical_date <= dag.restriction.latest.value_or(Instant::max());
    return !has_retired || dialect_has(dag.dialect, "backfills_run_retired_tasks");
  }
  const Instant first = task.start_date.value_or(dag.start_date.value_or(Instant::min()));
  const Instant last = task.end_date.value_or(dag.end_date.value_or(Instant::max()));
  return first <= *run.logical_date && *run.logical_date <= last;
}

TaskInstance new_instance(const Run& run, const Dag& dag, const Task& task) {
  return {.dag_id = run.dag_id,
          .run_id = run.run_id,
          .task_id = task.task_id,
          .max_tries = task.retries,
          .dag_version = dag.version};
}

void add_run(const Run& run, const Dag& dag, Changes& changes) {
  changes.runs.push_back(run);
  set_deadlines(run, dag, changes);
  if (changes.tasks.empty()) changes.tasks.reserve(dag.tasks.size());
  for (const Task& task : dag.tasks) {
    if (belongs_in(run, dag, task)) changes.tasks.push_back(new_instance(run, dag, task));
  }
}

void conclude(TaskInstance& instance, TaskState state, std::string error, Instant now,
              std::optional<EndedBy> ended_by) {
  instance.state = state;
  instance.error = std::move(error);
  instance.ended_by = ended_by;
  instance.retry_decision.reset();
  if (!instance.start_date) instance.start_date = now;
  instance.end_date = now;
  instance.not_before.reset();
  instance.wait.reset();
  instance.resume.reset();
  instance.cut_short = false;
}

void mark_by_hand(TaskInstance& instance, TaskState state, Instant now) {
  const bool has_ended = is_finished(instance.state) || instance.state == TaskState::UpForRetry;
  conclude(instance, state, state == TaskState::Success ? "" : "marked by hand",
           has_ended ? instance.end_date.value_or(now) : now);
}

void restore(TaskInstance& instance) {
  instance.state = instance.attempt_id ? TaskState::Restarting : TaskState::None;
  instance.start_date = instance.end_date = instance.first_reschedule_date = std::nullopt;
  instance.error.clear();
  instance.ended_by.reset();
}

Rendered rendered_record(const TaskInstance& instance, const Json& rendered) {
  return {instance.dag_id,
          instance.run_id,
          instance.task_id,
          instance.map_index,
          instance.try_number,
          to_text(member_or(rendered, "fields", Json::object())),
          optional_member<std::string>(rendered, "map_label")};
}

std::string label_of(const TaskInstance& instance) {
  return instance.map_index < 0 ? instance.task_id : fmt::format("{}[{}]", instance.task_id, instance.map_index);
}

void cut_short(TaskInstance& instance, const std::string& why, Instant now) {
  conclude(instance, is_under_way(instance.state) ? TaskState::Failed : TaskState::Skipped, why, now);
  instance.cut_short = true;
}

BranchDecision read_branch_decision(const std::string& xcom) {
  const Json decision = Json::parse(xcom, nullptr, false);
  const auto ids_in = [&](const char* name) -> std::optional<Names> {
    const Json list = member_or<Json>(decision, name);
    if (!list.is_array() || !std::all_of(list.begin(), list.end(), std::mem_fn(&Json::is_string))) return std::nullopt;
    return list.get<Names>();
  };
  return {ids_in("followed"), ids_in("skipped")};
}

bool is_latest(const Dag& dag, const Run& run, Instant now) {
  return is_latest(dag, run, dag.timetable->next(run.interval(), {dag.restriction.earliest, std::nullopt, true}, now),
                   now);
}

bool is_latest(const Dag& dag, const Run& run, const std::optional<ScheduledRun>& next, Instant now) {
  const bool by_hand =
      run.is_test ? dialect_has(dag.dialect, "test_runs_count_as_manual") : run.run_type == RunType::Manual;
  if (by_hand || !run.interval()) return true;
  return !next || (run.interval()->end < now && now <= next->interval.end);
}

}  // namespace etesian
