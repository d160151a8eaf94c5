#include "core/dag_schedule.hpp"

#include "core/asset_rules.hpp"
#include "core/run_records.hpp"

namespace etesian {
namespace {

/// After its latest run is deleted a schedule makes no run for a while, not even for a new date, so that is kept short.
constexpr Duration longest_rest = std::chrono::seconds(30);
/// How many runs of a catchup one question asks for.
constexpr size_t runs_per_question = 100;

}  // namespace

bool DagSchedule::update(const DagStatus& status) {
  const auto essence = [](const DagStatus& of) { return std::tuple(of.version, of.is_current(), of.is_paused); };
  const bool differs = essence(status) != essence(status_);
  // A volatile file's dates can move although its version stays. A run that is already due is kept.
  if (!next_ || next_->run_after > context_.now) next_is_known_ = false;
  later_.clear();
  const bool is_rewound = status.last_interval_start < status_.last_interval_start;
  // Airflow remakes a deleted run only at the next parse. Scripts use that time to delete more, or to trigger the date.
  if (is_rewound) rests_until_ = context_.now + std::min(context_.options.timetable_refresh, longest_rest);
  if (differs || is_rewound) forget_next();
  status_ = status;
  context_.agenda.wake(status_.dag_id);
  return differs;
}

void DagSchedule::run_ended(const Run& run) {
  has_new_failure_ |= run.reason == "task_failure";
  context_.agenda.wake(status_.dag_id);
}

/// The part of a queued run's verdict that is the same for all those of one backfill, or of none.
Verdict DagSchedule::may_start_any(const Backfill* backfill) const {
  const Verdict pause = judge_pause(status_, backfill);
  if (pause.next == Next::Run && backfill != nullptr && backfill->is_paused) return {Next::Wait, Why::BackfillPaused};
  return pause;
}

/// The rest of it. `room` is how many more may run.
Verdict DagSchedule::may_start(const Run& run, const Dag& dag, int room) const {
  const Instant due = std::max(run.run_after, run.position());
  if (due > context_.now) return {.next = Next::Wait, .why = Why::NotDue, .until = due};
  if (blocking_run(dag, run, context_.history)) return {Next::Wait, Why::PreviousRun};
  return room > 0 ? Verdict{} : Verdict{Next::Wait, Why::MaxActiveRuns};
}

/// Whether the next scheduled run may be made, once it is due.
Verdict DagSchedule::may_create(const Dag& dag) const {
  if (status_.is_current() && dag.schedule_hold) return {Next::Wait, Why::ScheduleHeld};
  if (const Verdict pause = judge_pause(status_, nullptr); pause.next == Next::Wait) return pause;
  const int limit = dag.timetable->waits_for_active_runs() ? std::min(dag.max_active_runs, 1) : dag.max_active_runs;
  return has_room(limit) ? Verdict{} : Verdict{Next::Wait, Why::MaxActiveRuns, limit};
}

Assessment DagSchedule::assess(const Run& queued) const {
  const auto stored = queued.backfill_id ? context_.history.backfill(*queued.backfill_id) : std::nullopt;
  const Backfill* backfill = stored ? &*stored : nullptr;
  if (const Verdict all = may_start_any(backfill); all.next == Next::Wait) return {all.why};
  const DagPtr dag = context_.history.dag(queued.dag_id);
  const int limit = stored ? stored->max_active_runs : dag->max_active_runs;
  const Verdict verdict = may_start(queued, *dag, limit - static_cast<int>(running(backfill).size()));
  if (verdict.why == Why::PreviousRun) return {verdict.why, {{blocking_run(*dag, queued, context_.history)->key()}}};
  return verdict.why == Why::MaxActiveRuns ? no_room(backfill, limit) : Assessment{verdict.why, {}, verdict.until};
}

Assessment DagSchedule::assess(const Dag& dag) const {
  const Verdict verdict = may_create(dag);
  if (verdict.why != Why::MaxActiveRuns) return {verdict.why};
  Assessment full = no_room(nullptr, verdict.count);
  for (const Run& run : context_.history.queued_runs(dag.dag_id, nullptr, verdict.count))
    full.on.push_back({run.key()});
  return full;
}

Assessment DagSchedule::no_room(const Backfill* backfill, int limit) const {
  Assessment full{.why = Why::MaxActiveRuns, .demand = {{Why::MaxActiveRuns}, 1, limit}};
  for (const ActiveRun* run : running(backfill)) full.on.push_back({run->record().key()});
  return full;
}

/// The running runs of a backfill, or else those outside any.
std::vector<const ActiveRun*> DagSchedule::running(const Backfill* backfill) const {
  const auto id = backfill != nullptr ? std::optional(backfill->id) : std::nullopt;
  std::vector<const ActiveRun*> found = runs_.of_dag(status_.dag_id);
  std::erase_if(found, [&](const ActiveRun* run) { return !run->is_running() || run->record().backfill_id != id; });
  return found;
}

/// Whether another run may be made. Those of backfills don't count.
bool DagSchedule::has_room(int limit) const {
  return std::ssize(running(nullptr)) + std::ssize(context_.history.queued_runs(status_.dag_id, nullptr, limit)) <
         limit;
}

void DagSchedule::review(bool may_create_runs) {
  const std::string& dag_id = status_.dag_id;
  Changes& changes = context_.step.changes;
  context_.timers.set(dag_id, std::nullopt);
  std::vector<Backfill> backfills = context_.history.unfinished_backfills(dag_id);
  if (!status_.is_current() || (status_.is_paused && backfills.empty())) return;
  const DagPtr dag = context_.history.dag(dag_id);
  if (pause_after_failures(*dag)) return context_.agenda.wake(dag_id);

  std::optional<Instant> wake_at = start_queued(*dag, nullptr);
  for (Backfill& backfill : backfills) {
    // An edit can make the DAG depend on its past. Going backwards, the latest run would then start and yield for ever.
    if (backfill.run_backwards && must_run_in_order(*dag)) backfill.run_backwards = false;
    wake_at = earlier_of(wake_at, start_queued(*dag, &backfill));
  }
  if (may_create_runs && changes.runs.empty()) {
    const Verdict verdict = may_create(*dag);
    const bool is_held = verdict.next == Next::Wait && verdict.why != Why::MaxActiveRuns;
    if (!is_held) wake_at = earlier_of(wake_at, create_due(*dag, verdict.why == Why::MaxActiveRuns));
    if (!is_held && changes.runs.empty()) {
      wake_at = earlier_of(wake_at, partitions_.review(dag));
      if (!changes.runs.empty()) context_.subscriptions.notify(Topic::runs(dag_id));
    }
    if (!is_held && changes.runs.empty() && dag->triggered_by && has_room(dag->max_active_runs) &&
        trigger_from_assets(*dag, context_.history, context_.now, changes)) {
      context_.subscriptions.notify(Topic::runs(dag_id));
    }
  }
  // Whatever changed must reach the history before more is decided.
  if (!changes.runs.empty() || !changes.dags.empty()) context_.agenda.wake(dag_id);
  context_.timers.set(dag_id, wake_at);
}

/// `max_consecutive_failed_runs`. Returns whether it has paused the DAG.
bool DagSchedule::pause_after_failures(const Dag& dag) {
  const int limit = dag.max_consecutive_failed_runs;
  if (!std::exchange(has_new_failure_, false) || limit <= 0) return false;
  const std::vector<Run> latest = dialect_has(dag.dialect, "failed_runs_are_counted_by_date")
                                      ? context_.history.latest_runs(dag.dag_id, limit)
                                      : context_.history.last_due_runs(dag.dag_id, limit);
  if (std::ranges::count(latest, RunState::Failed, &Run::state) != limit) return false;
  status_.is_paused = true;
  next_is_known_ = false;
  context_.step.changes.dags.push_back(status_);
  for (const ActiveRun* run : runs_.of_dag(dag.dag_id)) runs_.reload(run->record().key(), &status_);
  return true;
}

/// Returns when the next run that is not due yet will be.
std::optional<Instant> DagSchedule::start_queued(const Dag& dag, const Backfill* backfill) {
  if (may_start_any(backfill).next == Next::Wait) return std::nullopt;
  const int limit = backfill != nullptr ? backfill->max_active_runs : dag.max_active_runs;
  int room = limit - static_cast<int>(running(backfill).size());
  // Thousands can be queued, and the rest matter only if one of the first cannot start.
  std::vector<Run> queued = context_.history.queued_runs(dag.dag_id, backfill, std::max(room, 1));
  const auto must_wait = [&](const Run& run) { return may_start(run, dag, room).next == Next::Wait; };
  if (room > 0 && std::ranges::any_of(queued, must_wait))
    queued = context_.history.queued_runs(dag.dag_id, backfill, -1);

  std::optional<Instant> wake_at;
  for (Run& run : queued) {
    const Verdict verdict = may_start(run, dag, room);
    wake_at = earlier_of(wake_at, verdict.until);
    if (verdict.why == Why::MaxActiveRuns) {
      if (context_.step.changes.runs.empty()) make_way_for(run, backfill);
      break;
    }
    if (verdict.next == Next::Wait) continue;
    --room;
    run.state = RunState::Running;
    run.start_date = context_.now;
    context_.save(run);
    context_.tell_listeners(run);
    runs_.load(std::move(run), &status_);
  }
  return wake_at;
}

/// A later run that only waits on the past gives up its place, since it may be waiting on this very run.
void DagSchedule::make_way_for(const Run& waiting, const Backfill* backfill) {
  const Run* latest = &waiting;
  for (const ActiveRun* run : running(backfill)) {
    if (run->is_stalled() && run->record().position() > latest->position()) latest = &run->record();
  }
  if (latest == &waiting) return;
  Run requeued = *latest;
  requeued.state = RunState::Queued;
  context_.save(requeued);
  runs_.unload(requeued.key());
}

/// Makes the next scheduled run if it is due and there is room; else returns when it will be due.
std::optional<Instant> DagSchedule::create_due(const Dag& dag, bool is_full) {
  const Instant now = context_.now;
  if (!allows_runs(dag, RunType::Scheduled)) return std::nullopt;
  if (rests_until_ > now) return rests_until_;
  if (is_full) {
    // Without catchup, a later run may be the one to make by the time there is room.
    if (status_.last_interval() && !dag.catchup) forget_next();
    return std::nullopt;
  }
  if (dag.timetable->is_opaque()) {
    const bool is_asked = ask_timetable(dag);
    const Instant starts = next_ ? next_->run_after : Instant::max();
    if (!is_asked && starts > now) return std::min(starts, ask_again_);
  } else if (!std::exchange(next_is_known_, true)) {
    next_ = dag.timetable->next(status_.last_interval(), dag.restriction, now);
  }
  if (!next_) return std::nullopt;
  const ScheduledRun due = *next_;
  if (due.run_after > now) return due.run_after;

  if (!is_made_already(due)) {
    add_run(scheduled_run(dag, due, RunType::Scheduled, context_.history, now), dag, context_.step.changes);
    context_.subscriptions.notify(Topic::runs(dag.dag_id));
  }
  status_.last_interval_start = due.interval.start;
  status_.last_interval_end = due.interval.end;
  status_.last_partition = due.partition;
  take_next();
  next_is_known_ = next_.has_value();
  question_.reset();
  status_.foreseen = next_;
  status_.timetable_error.reset();
  context_.step.changes.dags.push_back(status_);
  return std::nullopt;
}

/// A logical date has one run. A partition can have many, and only a backfill's stands for that of the schedule.
bool DagSchedule::is_made_already(const ScheduledRun& due) const {
  if (const auto logical = due.logical_date()) return context_.history.run_at(status_.dag_id, *logical).has_value();
  const std::optional<Instant> date = due.partition.value().date;
  return date && std::ranges::count(context_.history.runs_of_partition(status_.dag_id, *date), RunType::Backfill,
                                    &Run::run_type) > 0;
}

/// Asks a custom timetable for the next run, unless that is due or freshly known. Returns whether an answer is awaited.
bool DagSchedule::ask_timetable(const Dag& dag) {
  const bool is_due = next_ && next_->run_after <= context_.now;
  if (!question_ && !is_due && (!next_is_known_ || context_.now >= ask_again_)) {
    question_ = context_.new_id();
    const TimetableQuery query{.last = status_.last_interval(),
                               .restriction = dag.restriction,
                               .count = dag.catchup ? runs_per_question : 1,
                               .until = context_.now,
                               .last_partition = status_.last_partition};
    context_.step.questions.push_back({*question_, context_.history.dag(dag.dag_id), query});
  }
  return question_.has_value();
}

void DagSchedule::timetable_answered(const std::string& question_id, TimetableResult answer) {
  if (partitions_.awaits(question_id)) {
    if (std::exchange(status_.timetable_error, answer.error) != answer.error)
      context_.step.changes.dags.push_back(status_);
    partitions_.answered(std::move(answer));
    return context_.agenda.wake(status_.dag_id);
  }
  if (question_ != question_id) return;
  question_.reset();
  next_is_known_ = true;
  ask_again_ = context_.now + context_.options.timetable_refresh;
  context_.agenda.wake(status_.dag_id);
  // A fault after some good runs is met again once those are made.
  if (!answer.runs.empty()) answer.error.reset();
  // A run that came due while the question was out stands: without catchup the answer has passed over it.
  if (!answer.error && !(next_ && next_->run_after <= context_.now)) {
    later_.assign(answer.runs.begin(), answer.runs.end());
    take_next();
  }
  if (status_.foreseen == next_ && status_.timetable_error == answer.error) return;
  status_.foreseen = next_;
  status_.timetable_error = answer.error;
  context_.step.changes.dags.push_back(status_);
}

void DagSchedule::take_next() {
  next_.reset();
  if (later_.empty()) return;
  next_ = std::move(later_.front());
  later_.pop_front();
}

void DagSchedule::forget_next() {
  next_is_known_ = false;
  next_.reset();
  question_.reset();
}

}  // namespace etesian
