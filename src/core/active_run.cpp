#include "core/active_run.hpp"

#include <limits>

#include "core/deadlines.hpp"
#include "core/run_records.hpp"

namespace etesian {

ActiveRun::ActiveRun(CoreContext& context, RunSerial serial, Run record, Verdict pause)
    : context_(context),
      serial_(serial),
      run_(std::move(record)),
      dag_(context.history.dag(run_.dag_id)),
      pause_(pause),
      task_limit_{{.kind = Why::MaxActiveTasks, .serial = serial}, 1, dag_->max_active_tasks},
      graph_(serial, *dag_, context.history.tasks(run_.key()), context.agenda, context.subscriptions) {
  if (dialect_has(dag_->dialect, "max_active_tasks_spans_runs")) task_limit_.limit = {Why::MaxActiveTasks, run_.dag_id};
  if (is_running()) adopt_edits();
  for (int index = 0; index < graph_.size(); ++index) {
    if (!graph_[index].present) continue;
    if (const auto& id = graph_[index].record.attempt_id) context_.attempts_like(*id)[*id] = ref(index);
    account(index);
    context_.agenda.wake(ref(index));
  }
  context_.agenda.wake(serial_);
}

void ActiveRun::release() {
  for (int index = 0; index < graph_.size(); ++index) {
    save(index);
    if (const auto& id = graph_[index].record.attempt_id) context_.attempts_like(*id).erase(*id);
    context_.ready.release(graph_[index].taken);
    context_.timers.set(ref(index), std::nullopt);
  }
  context_.timers.set(serial_, std::nullopt);
  context_.subscriptions.unsubscribe(serial_);
  context_.agenda.drop_tasks(serial_);
}

bool ActiveRun::review() {
  enforce_timeout();
  Agenda& agenda = context_.agenda;
  while (true) {
    if (const std::optional<int> index = agenda.first_task(serial_)) {
      // A sensor may be waiting on this very run, so what has changed in it must reach the history first.
      // So must the loss of XComs, which are counted to size a mapped task.
      if ((graph_[*index].record.wait && !context_.unsaved.empty()) || !context_.step.changes.restarted.empty()) {
        agenda.wake(serial_);
        return false;
      }
      agenda.drop_first_task(serial_);
      if (!graph_[*index].present) continue;
      act_on(*index);
      account(*index);
    } else if (!ended_in_round_.empty()) {
      for (const int ended : std::exchange(ended_in_round_, {})) {
        graph_[ended].awaits_end_of_round = false;
        account(ended);
      }
    } else {
      break;
    }
  }
  if (count(Activity::Moving) > 0) return false;

  if (is_running() && !graph_.has_unfinished()) {
    const auto fails = [](const TaskNode& node) { return fails_its_run(node.task, node.record.state); };
    const bool failed = std::ranges::any_of(graph_.nodes(), fails);
    if (run_.reason == "marked_failed") {
      finish(RunState::Failed, run_.reason);
    } else {
      finish(failed ? RunState::Failed : RunState::Success, failed ? "task_failure" : "success");
    }
  } else if (is_running() && is_stalled()) {
    // Its schedule may give its place to the run that it waits for.
    agenda.wake(run_.dag_id);
  } else if (is_running() && pause_.next == Next::Run) {
    finish(RunState::Failed, "all_tasks_deadlocked");
  }
  return !is_running();
}

void ActiveRun::enforce_timeout() {
  if (!is_running() || !dag_->run_timeout || !graph_.has_unfinished()) return;
  const Instant deadline = run_.start_date.value_or(context_.now) + *dag_->run_timeout;
  context_.timers.set(serial_, deadline > context_.now ? std::optional(deadline) : std::nullopt);
  if (deadline > context_.now) return;
  for (int index = 0; index < graph_.size(); ++index) {
    TaskInstance& record = graph_[index].record;
    // As in Airflow, a task that was never scheduled keeps no state. As skipped, it would look finished.
    if (!graph_[index].present || is_finished(record.state) || record.state == TaskState::None) continue;
    end_task(index, TaskState::Skipped, "the run passed its dagrun_timeout");
    record.cut_short = true;
  }
  finish(RunState::Failed, "timed_out");
}

void ActiveRun::finish(RunState state, std::string reason) {
  run_.state = state;
  run_.end_date = context_.now;
  run_.reason = std::move(reason);
  context_.save(run_);
  const CallbackEvent event = state == RunState::Success ? CallbackEvent::Success : CallbackEvent::Failure;
  if (const Names& names = dag_->callbacks.on(event); !names.empty()) {
    Callback callback{.dag_id = run_.dag_id, .run_id = run_.run_id, .event = event};
    const auto rank = [&](const TaskInstance& task) {
      return std::pair(state == RunState::Failed && task.state == TaskState::Failed, task.end_date);
    };
    for (const TaskNode& node : graph_.nodes()) {
      const bool usable = node.present && node.task != nullptr;
      if (usable && (!callback.subject || rank(node.record) >= rank(*callback.subject))) callback.subject = node.record;
    }
    context_.owe(std::move(callback), names);
  }
  context_.tell_listeners(run_);
  cancel_deadlines(run_, *dag_, context_.history, context_.step.changes);
}

int ActiveRun::capacity_of(const std::string& pool, int slots) const {
  const auto found = context_.pools.find(pool);
  const int capacity = found == context_.pools.end() ? 0 : found->second.slots;
  // A test is often run where the production pools were never made.
  return capacity < 0 || (context_.options.test_run && capacity < slots) ? std::numeric_limits<int>::max() : capacity;
}

/// The pool's demand comes first.
Demands ActiveRun::demands(const TaskNode& node, const std::string& pool, int slots) const {
  Demands all;
  all.reserve(2);
  all.push_back({{Why::Pool, pool}, slots, capacity_of(pool, slots)});
  all.push_back(task_limit_);
  // By id, so as to count an instance that still runs after an edit has mapped or unmapped its task.
  const Task* task = node.task != nullptr ? node.task : dag_->find(node.record.task_id);
  if (task != nullptr && task->max_active_tis_per_dag) {
    all.push_back({{Why::MaxActiveInstances, run_.dag_id, task->task_id}, 1, *task->max_active_tis_per_dag});
  }
  if (task != nullptr && task->max_active_tis_per_dagrun) {
    all.push_back(
        {{Why::MaxActiveInstances, run_.dag_id, task->task_id, run_.run_id}, 1, *task->max_active_tis_per_dagrun});
  }
  return all;
}

std::optional<Demands> ActiveRun::demands_of_queued(int index) const {
  const TaskNode& node = graph_[index];
  if (node.parked != Parked::InReadyQueue) return std::nullopt;
  return demands(node, node.task->pool, node.task->pool_slots);
}

void ActiveRun::add_holders(const Limit& limit, std::vector<Subject>& holders) const {
  for (const TaskNode& node : graph_.nodes()) {
    const bool uses_it = limit.kind == Why::Parallelism ? has_own_process(node.record)
                                                        : std::ranges::count(node.taken, limit, &Demand::limit) > 0;
    if (uses_it) holders.push_back(subject_of(node.record));
  }
}

/// Whether a deferred task takes slots is up to its pool.
void ActiveRun::pools_changed() {
  for (int index = 0; index < graph_.size(); ++index) {
    if (graph_[index].record.state == TaskState::Deferred) account(index);
  }
}

void ActiveRun::save(int index) {
  if (std::exchange(graph_[index].is_unsaved, false)) context_.step.changes.tasks.push_back(graph_[index].record);
}

void ActiveRun::end_task(int index, TaskState state, std::string error, std::optional<EndedBy> ended_by) {
  conclude(graph_[index].record, state, std::move(error), context_.now, ended_by);
  changed(index);
}

/// Follows every change to a task's record.
void ActiveRun::changed(int index) {
  if (!std::exchange(graph_[index].is_unsaved, true)) context_.unsaved.push_back(ref(index));
  account(index);
  context_.subscriptions.notify(graph_[index].record);
}

/// Brings all that is derived from a task's record in line with it.
void ActiveRun::account(int index) {
  TaskNode& node = graph_[index];
  const TaskInstance& record = node.record;
  if (record.state != TaskState::Scheduled && node.parked == Parked::InReadyQueue) node.parked = Parked::No;
  if (is_finished(record.state) && !node.awaits_callbacks_until) context_.timers.set(ref(index), std::nullopt);
  const bool is_wanted = record.state == TaskState::Running || record.state == TaskState::Deferred;
  if (record.attempt_id && !is_wanted && !std::exchange(node.is_told_to_stop, true)) {
    context_.step.stops.push_back(*record.attempt_id);
  }

  Demands needed;
  if (has_own_process(record) || record.state == TaskState::Running) {
    needed = demands(node, record.pool, record.pool_slots);
  } else if (record.state == TaskState::Deferred) {
    const auto pool = context_.pools.find(record.pool);
    const bool takes_slots = pool != context_.pools.end() && pool->second.include_deferred;
    if (takes_slots) needed = {demands(node, record.pool, record.pool_slots).front()};
  }
  context_.ready.take(needed);
  context_.ready.release(std::exchange(node.taken, std::move(needed)));

  const bool is_moving = record.attempt_id || (record.wait && is_running()) || node.parked == Parked::InReadyQueue ||
                         node.awaits_callbacks_until || context_.timers.is_set(ref(index));
  const bool waits_on_past = node.parked == Parked::OnPastRun && !is_finished(record.state);
  --activities_[static_cast<size_t>(node.activity)];
  node.activity = is_moving ? Activity::Moving : waits_on_past ? Activity::Stalled : Activity::Idle;
  ++activities_[static_cast<size_t>(node.activity)];
  if (!node.awaits_callbacks_until && !node.awaits_end_of_round) graph_.reveal(index);
}

void ActiveRuns::load(Run record, const DagStatus* status) {
  const RunKey key = record.key();
  unload(key);
  ensure(context_.history.dag(key.dag_id) != nullptr, "a stored run has a stored DAG");
  const auto backfill = record.backfill_id ? context_.history.backfill(*record.backfill_id) : std::nullopt;
  const Verdict pause = status != nullptr ? judge_pause(*status, backfill ? &*backfill : nullptr) : Verdict{};
  const RunSerial serial = ++last_serial_;
  by_key_[key] = &runs_.try_emplace(serial, context_, serial, std::move(record), pause).first->second;
}

void ActiveRuns::reload(const RunKey& key, const DagStatus* status) {
  unload(key);
  std::optional<Run> record = context_.history.run(key);
  const auto has_process = [](const TaskInstance& task) { return task.attempt_id.has_value(); };
  if (record && (record->state == RunState::Running || std::ranges::any_of(context_.history.tasks(key), has_process))) {
    load(std::move(*record), status);
  }
}

void ActiveRuns::unload(const RunKey& key) {
  const auto entry = by_key_.extract(key);
  if (!entry) return;
  entry.mapped()->release();
  runs_.erase(entry.mapped()->serial());
}

ActiveRun* ActiveRuns::find(RunSerial serial) {
  const auto found = runs_.find(serial);
  return found == runs_.end() ? nullptr : &found->second;
}

ActiveRun* ActiveRuns::find(const RunKey& key) {
  const auto found = by_key_.find(key);
  return found == by_key_.end() ? nullptr : found->second;
}

std::vector<const ActiveRun*> ActiveRuns::of_dag(const std::string& dag_id) const {
  std::vector<const ActiveRun*> found;
  for (auto at = by_key_.lower_bound({dag_id, ""}); at != by_key_.end() && at->first.dag_id == dag_id; ++at) {
    found.push_back(at->second);
  }
  std::ranges::sort(found, {}, &ActiveRun::serial);
  return found;
}

}  // namespace etesian
