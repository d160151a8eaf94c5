#include "base/text.hpp"
#include "core/active_run.hpp"
#include "core/asset_rules.hpp"
#include "core/listeners.hpp"
#include "core/run_records.hpp"

namespace etesian {
namespace {

/// Working a sensor's condition out again takes two commits, and often a process.
constexpr Duration least_renewal = std::chrono::seconds(5);

void begin_try(TaskInstance& record, Changes& changes) {
  if (record.state == TaskState::UpForRetry) {
    changes.past_tries.push_back(record);
    changes.past_tries.back().state = TaskState::Failed;
  }
  ++record.try_number;
  record.reschedules = 0;
  record.start_date = record.end_date = std::nullopt;
  record.skips.clear();
  record.length.reset();
  record.error.clear();
  record.retry_decision.reset();
}

void begin_wait(TaskInstance& record, Condition condition, const Dag& dag, Instant now) {
  const SensorMode mode = condition.sensor.mode;
  record.state = mode == SensorMode::Poke         ? TaskState::Running
                 : mode == SensorMode::Reschedule ? TaskState::UpForReschedule
                                                  : TaskState::Deferred;
  set_deadline(condition, dag, record, now);
  record.wait = to_text(condition);
  if (condition.can_change && mode == SensorMode::Reschedule) {
    record.not_before = now + std::max(condition.sensor.poke_interval, least_renewal);
  }
  record.resume.reset();
}

}  // namespace

void ActiveRun::schedule(int index) {
  TaskNode& node = graph_[index];
  TaskInstance& record = node.record;
  const Task& task = *node.task;
  if (record.state == TaskState::None || record.state == TaskState::UpForRetry) {
    // A task that has not run takes its retries from the newest version.
    if (record.state == TaskState::None) record.max_tries = record.try_number + task.retries;
    begin_try(record, context_.step.changes);
    discard_former_instances(node.position);
  }
  record.not_before.reset();
  if (task.native_kind == NativeKind::Empty) {
    record.dag_version = dag_->version;
    conclude(record, TaskState::Success, {}, context_.now);
    publish(index, {});
    if (is_heard(task, CallbackEvent::Success)) context_.tell_listeners(record, "on_task_instance_running");
    owe_callbacks(index, CallbackEvent::Success);
  } else {
    record.state = TaskState::Scheduled;
    node.parked = Parked::InReadyQueue;
    if (const int capacity = capacity_of(task.pool, task.pool_slots); capacity < task.pool_slots) {
      const std::string has = context_.pools.contains(task.pool) ? fmt::format("has {}", capacity) : "does not exist";
      context_.step.notes.push_back({record,
                                     fmt::format("It needs {} of pool '{}', which {}. It waits for `etesian pools set`",
                                                 counted(task.pool_slots, "slot"), task.pool, has),
                                     true});
    }
    context_.ready.offer({-task.priority, run_.position(), ref(index)});
  }
  changed(index);
}

void ActiveRun::launch(int index) {
  TaskInstance& record = graph_[index].record;
  const Task& task = *graph_[index].task;
  const std::string attempt_id = context_.new_id();
  record.state = TaskState::Running;
  record.attempt_id = attempt_id;
  record.dag_version = dag_->version;
  record.pool = task.pool;
  record.pool_slots = task.pool_slots;
  record.end_date.reset();
  if (record.reschedules == 0 && !record.resume) record.start_date = context_.now;
  const bool starts_afresh = (record.try_number > 1 || record.reschedules > 0) && !record.resume;
  if (starts_afresh) context_.step.changes.restarted.push_back(record);
  context_.attempts[attempt_id] = ref(index);
  changed(index);
  context_.step.launches.push_back({attempt_id, dag_, run_, record});
  if (!tells_own_start(*dag_, task, context_.options.listeners))
    context_.tell_listeners(record, "on_task_instance_running");
}

void ActiveRun::attempt_ended(int index, const Outcome& outcome) {
  TaskNode& node = graph_[index];
  TaskInstance& record = node.record;
  const bool was_trigger = !has_own_process(record);
  record.attempt_id.reset();
  node.is_told_to_stop = false;
  if (outcome.rendered.is_object()) context_.step.changes.rendered.push_back(rendered_record(record, outcome.rendered));
  if (node.task == nullptr && dag_->positions.contains(record.task_id)) {
    discard_former_instances(dag_->positions.at(record.task_id));
  }
  if (record.state == TaskState::Running) {
    save_xcoms(record, outcome);
    end_try(index, outcome);
  } else if (record.state == TaskState::Deferred) {
    end_trigger(index, outcome);
  } else {
    // Someone cleared or marked it meanwhile, and that stands.
    if (record.state == TaskState::Restarting) record.state = TaskState::None;
    if (record.state == TaskState::Failed && !was_trigger) owe_callbacks(index, CallbackEvent::Failure);
    if (record.state == TaskState::Success && !was_trigger) owe_callbacks(index, CallbackEvent::Success);
  }
  if (node.task == nullptr && !is_finished(record.state)) remove_dropped(record);
  changed(index);
  context_.agenda.wake(ref(index));
}

void ActiveRun::save_xcoms(const TaskInstance& task, const Outcome& outcome) {
  for (const auto& [key, text] : outcome.xcoms) {
    context_.step.changes.xcoms.push_back(
        {task.dag_id, task.run_id, task.task_id, task.map_index, key, text, context_.now});
  }
}

void ActiveRun::end_try(int index, const Outcome& outcome) {
  TaskNode& node = graph_[index];
  TaskInstance& record = node.record;
  const Ending ending = outcome.outcome;
  const Instant ended = outcome.ended_at.value_or(context_.now);
  if (outcome.started_at && record.reschedules == 0 && !record.resume)
    record.start_date = std::max(record.start_date, std::optional(std::min(*outcome.started_at, ended)));
  if (ending == Ending::NotStarted) {
    record.state = TaskState::Scheduled;
  } else if (ending == Ending::Reschedule) {
    record.state = TaskState::UpForReschedule;
    record.not_before = outcome.reschedule_at;
    record.end_date = ended;
    record.resume.reset();
    if (!record.first_reschedule_date) record.first_reschedule_date = record.start_date;
    ++record.reschedules;
  } else if (ending == Ending::Wait && outcome.wait) {
    begin_wait(record, *outcome.wait, *dag_, ended);
    searches_.erase(index);
    context_.step.notes.push_back({record, "Waiting for " + describe(*outcome.wait)});
  } else {
    const auto [state, event] = judge_try(record, ending, node.task != nullptr && policy_allows_retry(outcome));
    conclude(record, state, state == TaskState::Success ? "" : outcome.error, ended);
    record.retry_decision = outcome.retry_decision;
    if (state == TaskState::UpForRetry && ending != Ending::Interrupted) {
      record.not_before = ended + retry_pause(*node.task, record, context_.options.max_retry_delay);
    }
    owe_callbacks(index, event);
    if (state == TaskState::Success) record.length = outcome.length;
    if (state == TaskState::Success && node.task != nullptr) {
      publish(index, outcome);
      apply_skips(index, outcome.skip);
    }
    if (state == TaskState::Failed && dag_->fail_fast) fail_fast(node);
  }
  if (ending == Ending::Interrupted) context_.step.notes.push_back({record, outcome.error});
  changed(index);
  context_.agenda.wake(ref(index));
}

void ActiveRun::publish(int index, const Outcome& outcome) {
  const TaskNode& node = graph_[index];
  const Publication done =
      publish_outlets(*node.task, node.record, run_, outcome, context_.history, context_.now, context_.step.changes);
  for (const std::string& consumer : done.consumers) context_.agenda.wake(consumer);
  for (const std::string& warning : done.warnings) context_.step.notes.push_back({node.record, warning});
}

void ActiveRun::apply_skips(int index, const Names& task_ids) {
  TaskInstance& record = graph_[index].record;
  record.skips = task_ids;
  std::ranges::sort(record.skips);
  for (const std::string& task_id : task_ids) {
    const auto at = dag_->positions.find(task_id);
    if (at == dag_->positions.end()) continue;
    for (const int other : graph_.counterparts(graph_[index], at->second)) {
      const TaskState state = graph_[other].record.state;
      if (!graph_[other].present || is_finished(state) || state == TaskState::Running) continue;
      end_task(other, TaskState::Skipped, fmt::format("'{}' left it out", record.task_id));
    }
  }
}

void ActiveRun::fail_fast(const TaskNode& failed) {
  for (int index = 0; index < graph_.size(); ++index) {
    TaskNode& other = graph_[index];
    if (!other.present || other.task == nullptr || is_finished(other.record.state) || other.task->is_teardown) continue;
    // As in Airflow, a mapped task's other instances go on.
    if (other.task == failed.task) continue;
    cut_short(other.record, fmt::format("'{}' failed, and the DAG has fail_fast", failed.record.task_id), context_.now);
    changed(index);
  }
}

void ActiveRun::owe_callbacks(int index, CallbackEvent event) {
  TaskNode& node = graph_[index];
  if (node.task == nullptr) return;
  const TaskInstance& record = node.record;
  const Names& names = node.task->callbacks.on(event);
  if (!names.empty()) {
    context_.owe(
        {.dag_id = run_.dag_id, .run_id = run_.run_id, .task_id = record.task_id, .event = event, .subject = record},
        names);
    node.awaits_callbacks_until = context_.now + context_.options.callback_patience;
    context_.agenda.wake(ref(index));
  }
  if (is_heard(*node.task, event)) context_.tell_listeners(record, hook_for(record.state));
}

void ActiveRun::callback_ended(const TaskInstance& task) {
  if (const std::optional<int> index = graph_.find(task)) context_.agenda.wake(ref(*index));
}

}  // namespace etesian
