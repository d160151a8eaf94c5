#include "core/core.hpp"

#include "core/dag_schedule.hpp"
#include "core/deadlines.hpp"

namespace etesian {

Core::Core(History& history, CoreOptions options)
    : context_(new CoreContext{history, std::move(options)}), runs_(std::make_unique<ActiveRuns>(*context_)) {}

Core::~Core() = default;

Step Core::start(Instant now) {
  context_->now = now;
  History& history = context_->history;
  for (const Pool& pool : history.pools()) context_->pools[pool.name] = pool;
  if (const auto& key = context_->options.test_run) {
    reload(*key);
    return take_step();
  }
  for (const DagStatus& status : history.dag_statuses()) {
    (schedules_[status.dag_id] = std::make_unique<DagSchedule>(*context_, *runs_))->update(status);
  }
  for (const Callback& callback : history.unfinished_callbacks()) context_->callbacks.add(callback);
  for (const RunKey& key : history.live_runs()) reload(key);
  if (const auto timer = history.earliest_deadline_timer()) note_deadlines({*timer});
  return take_step();
}

Step Core::notice(const Changes& changes, Instant now) {
  context_->now = now;
  Agenda& agenda = context_->agenda;
  Subscriptions& subscriptions = context_->subscriptions;
  std::set<RunKey> to_reload;
  for (const std::string& dag_id : changes.deleted_dags) refresh_dag(dag_id, to_reload);
  for (const DagStatus& status : changes.dags) refresh_dag(status.dag_id, to_reload);
  for (const Backfill& backfill : changes.backfills) agenda.wake(backfill.dag_id);
  for (const Callback& callback : changes.callbacks) context_->callbacks.add(callback);
  for (const RunKey& key : changes.deleted_runs) {
    runs_->unload(key);
    context_->callbacks.forget(key.dag_id, key.run_id);
    agenda.wake(key.dag_id);
    subscriptions.notify(Topic::runs(key.dag_id));
  }
  for (const Approval& approval : changes.approvals) subscriptions.notify(Topic::answer(approval));
  for (const QueuedAsset& queued : changes.queued_assets) agenda.wake(queued.dag_id);
  for (const UnmappedUpdate& update : changes.partitions.unmapped) agenda.wake(update.dag_id);
  note_deadlines(changes.deadline_timers);
  for (const Run& run : changes.runs) {
    to_reload.insert(run.key());
    subscriptions.notify(Topic::runs(run.dag_id));
  }
  for (const TaskInstance& task : changes.tasks) {
    to_reload.insert({task.dag_id, task.run_id});
    subscriptions.notify(task);
  }
  if (!changes.pools.empty() || !changes.deleted_pools.empty()) {
    for (const Pool& pool : changes.pools) context_->pools[pool.name] = pool;
    for (const std::string& name : changes.deleted_pools) context_->pools.erase(name);
    for (auto& [serial, run] : runs_->all()) run.pools_changed();
    context_->ready.reopen();
  }
  for (const RunKey& key : to_reload) {
    reload(key);
    agenda.wake(key.dag_id);
  }
  return take_step();
}

Step Core::attempt_ended(const std::string& attempt_id, const Outcome& outcome, Instant now) {
  context_->now = now;
  if (const auto attempt = context_->attempts_like(attempt_id).extract(attempt_id)) {
    runs_->all().at(attempt.mapped().serial).attempt_ended(attempt.mapped().index, outcome);
  } else if (const std::optional<Callback> callback = context_->callbacks.end(attempt_id, outcome, now)) {
    context_->step.changes.callbacks.push_back(*callback);
    if (callback->event == CallbackEvent::Deadline && outcome.due_at) {
      context_->step.changes.deadline_timers.push_back(
          {callback->dag_id, callback->run_id, callback->event, callback->position, *outcome.due_at});
    }
    const DagSchedule* schedule = schedule_of(callback->dag_id);
    const bool is_unloaded = schedule != nullptr && !schedule->status().is_current();
    if (is_unloaded && outcome.outcome == Ending::NotStarted) context_->callbacks.set_aside(*callback);
    ActiveRun* run = runs_->find({callback->dag_id, callback->run_id});
    if (run != nullptr && callback->task_id) run->callback_ended(callback->subject.value());
  }
  return take_step();
}

Step Core::timetable_answered(const TimetableQuestion& question, const TimetableResult& answer, Instant now) {
  context_->now = now;
  if (DagSchedule* schedule = schedule_of(question.dag->dag_id)) schedule->timetable_answered(question.id, answer);
  return take_step();
}

Step Core::search_ended(const FileSearch& search, bool is_found, Instant now) {
  context_->now = now;
  if (ActiveRun* run = runs_->find(search.ref.serial)) run->search_ended(search, is_found);
  return take_step();
}

// Each branch changes one run or DAG at most before it reads the history, which is therefore never out of date.
// Launching comes last, so that every ready task is in the queue before the best is chosen.
std::optional<Step> Core::advance(Instant now) {
  CoreContext& context = *context_;
  context.now = now;
  context.timers.fire(now);
  if (const std::optional<RunSerial> serial = context.agenda.take_run()) {
    review_run(*serial);
  } else if (const std::optional<std::string> dag_id = context.agenda.take_dag()) {
    if (DagSchedule* schedule = schedule_of(*dag_id)) schedule->review(accepting_);
  } else if (next_deadline_ && *next_deadline_ <= now) {
    fire_deadline();
  } else if (accepting_ && context.callbacks.can_start(context.options.parallelism)) {
    const Callback callback = context.callbacks.start(context.new_id());
    const Run run = context.history.run({callback.dag_id, callback.run_id}).value();
    context.step.changes.callbacks.push_back(callback);
    context.step.launches.push_back(
        {callback.attempt_id.value(), context.history.dag(callback.dag_id), run, callback.subject, callback});
  } else if (accepting_ && context.ready.has_candidates() && context.has_room_to_launch()) {
    const std::optional<TaskRef> best = context.ready.admit([this](TaskRef task) {
      const ActiveRun* run = runs_->find(task.serial);
      return run != nullptr ? run->demands_of_queued(task.index) : std::nullopt;
    });
    if (best) runs_->all().at(best->serial).launch(best->index);
  } else {
    return std::nullopt;
  }
  return take_step();
}

std::optional<Instant> Core::next_wake() const { return earlier_of(next_deadline_, context_->timers.earliest()); }

void Core::accept_work(bool accepting) {
  if (accepting && !accepting_) {
    for (const auto& [dag_id, schedule] : schedules_) context_->agenda.wake(dag_id);
  }
  accepting_ = accepting;
}

bool Core::is_idle() const { return runs_->all().empty() && context_->callbacks.empty(); }

Assessment Core::assess(const TaskInstance& task) const {
  if (task.attempt_id) return {why_with_attempt(task)};
  const RunKey key{task.dag_id, task.run_id};
  const ActiveRun* run = runs_->find(key);
  if (run != nullptr && run->is_running()) return run->assess(task);
  return {context_->history.run(key).value().state == RunState::Queued ? Why::RunQueued : Why::RunOver, {{key}}};
}

Assessment Core::assess(const Run& run) const {
  const DagSchedule* schedule = schedule_of(run.dag_id);
  return schedule != nullptr ? schedule->assess(run) : Assessment{};
}

Assessment Core::assess(const Dag& dag) const {
  const DagSchedule* schedule = schedule_of(dag.dag_id);
  return schedule != nullptr ? schedule->assess(dag) : Assessment{dag.schedule_hold ? Why::ScheduleHeld : Why{}};
}

std::vector<Subject> Core::holders(const Limit& limit) const {
  std::vector<Subject> found;
  for (const auto& [serial, run] : runs_->all()) run.add_holders(limit, found);
  return found;
}

Step Core::take_step() {
  Changes& changes = context_->step.changes;
  std::vector<TaskRef>& unsaved = context_->unsaved;
  note_deadlines(changes.deadline_timers);
  if (unsaved.size() > 1) changes.tasks.reserve(changes.tasks.size() + unsaved.size());
  for (const TaskRef task : unsaved) {
    if (ActiveRun* run = runs_->find(task.serial)) run->save(task.index);
  }
  unsaved.clear();
  // It is all vectors, which a move leaves empty.
  return std::move(context_->step);
}

void Core::refresh_dag(const std::string& dag_id, std::set<RunKey>& to_reload) {
  context_->subscriptions.notify(Topic::runs(dag_id));
  const std::optional<DagStatus> status = context_->history.dag_status(dag_id);
  if (!status) {
    for (const ActiveRun* run : runs_->of_dag(dag_id)) runs_->unload(run->record().key());
    context_->callbacks.forget(dag_id);
    context_->timers.set(dag_id, std::nullopt);
    schedules_.erase(dag_id);
    return;
  }
  std::unique_ptr<DagSchedule>& schedule = schedules_[dag_id];
  if (!schedule) schedule = std::make_unique<DagSchedule>(*context_, *runs_);
  if (schedule->update(*status)) {
    for (const ActiveRun* run : runs_->of_dag(dag_id)) to_reload.insert(run->record().key());
  }
  if (status->is_current()) context_->callbacks.take_up(dag_id);
}

void Core::reload(const RunKey& key) {
  const DagSchedule* schedule = schedule_of(key.dag_id);
  runs_->reload(key, schedule != nullptr ? &schedule->status() : nullptr);
}

void Core::review_run(RunSerial serial) {
  ActiveRun* run = runs_->find(serial);
  if (run == nullptr) return;
  const bool was_running = run->is_running();
  const bool can_leave_memory = run->review();
  DagSchedule* schedule = was_running && !run->is_running() ? schedule_of(run->record().dag_id) : nullptr;
  if (schedule != nullptr) schedule->run_ended(run->record());
  if (can_leave_memory) runs_->unload(run->record().key());
}

void Core::note_deadlines(const std::vector<DeadlineTimer>& timers) {
  for (const DeadlineTimer& timer : timers) next_deadline_ = earlier_of(next_deadline_, timer.due_at);
}

/// One at a time: `next_deadline_` stays due until the history has none that is.
void Core::fire_deadline() {
  const std::optional<DeadlineTimer> timer = context_->history.earliest_deadline_timer();
  next_deadline_ = timer ? std::optional(timer->due_at) : std::nullopt;
  if (!timer || timer->due_at > context_->now) return;
  Step& step = context_->step;
  step.changes.spent_deadline_timers.push_back(*timer);
  const Lateness late = judge_deadline(*timer, context_->history);
  Names task_ids;
  for (const TaskInstance& task : late.tasks) {
    task_ids.push_back(task.task_id);
    step.notes.push_back({task, fmt::format("It has missed its sla of {}", describe(Duration(timer->subject))), true});
  }
  const Json details = timer->asks_for_time() ? Json{{"queued_at", timer->due_at}}
                                              : Json{{"due_at", timer->due_at}, {"task_ids", task_ids}};
  context_->owe({.dag_id = timer->dag_id,
                 .run_id = timer->run_id,
                 .event = timer->event,
                 .position = timer->event == CallbackEvent::Deadline ? timer->place() : 0,
                 .details = to_text(details)},
                late.callbacks);
}

DagSchedule* Core::schedule_of(const std::string& dag_id) const {
  const auto found = schedules_.find(dag_id);
  return found == schedules_.end() ? nullptr : found->second.get();
}

}  // namespace etesian
