#include <limits>

#include "base/text.hpp"
#include "core/asset_rules.hpp"
#include "core/core.hpp"
#include "core/deferral.hpp"
#include "core/listeners.hpp"
#include "core/run_records.hpp"

namespace etesian {
namespace {

/// `dags test` hears nothing of what other processes change, so it looks this often.
constexpr Duration test_poll = std::chrono::milliseconds(250);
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
}

TaskState state_while_waiting(SensorMode mode) {
  if (mode == SensorMode::Poke) return TaskState::Running;
  return mode == SensorMode::Reschedule ? TaskState::UpForReschedule : TaskState::Deferred;
}

}  // namespace

void Core::judge(ActiveRun& run, int index) {
  TaskNode& node = run.nodes[index];
  TaskInstance& record = node.record;
  const TaskRef ref{run.serial, index};
  set_timer(ref, node.wake_at, std::nullopt);
  const bool waited_on_past = std::exchange(node.waits_on_past, false);
  if (node.held_until) {
    if (now_ < *node.held_until && callbacks_.owes(record)) {
      return set_timer(ref, node.wake_at, node.held_until);
    }
    node.held_until.reset();
  }
  if (node.offered) {
    // While it stands in line its past can be cleared, and a mapped parent can gain instances.
    const Why why = record.resume ? Why::NothingInTheWay : judge_dependencies(run, index).why;
    const bool has_new_parent = why == Why::UpstreamUnfinished || why == Why::ScopeUnfinished;
    if (!has_new_parent && judge_past(*run.dag, *node.task, run.record, history_).next == Next::Run) {
      return watch_past(run, index);
    }
    node.offered = false;
  }
  if (is_finished(record.state) || run.record.state != RunState::Running) return;
  if (record.wait && record.state == TaskState::UpForReschedule) {
    // In Airflow each poke starts afresh, so none happens during a pause, and each sees edits and new Variables.
    if (run.on_hold) return;
    const bool is_due = record.not_before.value_or(Instant::max()) <= now_ && !searches_.contains(ref);
    if (record.dag_version != run.dag->version || is_due) {
      record.wait.reset();
      return end_try(run, index, {Ending::Reschedule});
    }
  }
  if (record.wait) return check_wait(run, index);
  if (record.attempt_id || run.on_hold) return;
  // Its dependencies were met when the try began.
  if (record.resume) return schedule(run, index);
  if (record.not_before > now_) return set_timer(ref, node.wake_at, record.not_before);

  const Verdict verdict = judge_dependencies(run, index);
  const std::optional<Length>& length = node.task->length;
  // An empty literal waits its turn, or its skip would hide a failure above it.
  if (length && (index == node.position || !run.nodes[node.position].is_sized) &&
      (verdict.next == Next::Run || (length->kind == LengthKind::Literal && length->literal > 0))) {
    run.nodes[node.position].is_sized = false;
    return expand(run, index);
  }
  if (verdict.next == Next::Run) {
    schedule(run, index);
    return watch_past(run, index);
  }
  if (verdict.next != Next::Wait) {
    conclude(record, verdict.next == Next::Skip ? TaskState::Skipped : TaskState::UpstreamFailed, describe(verdict),
             now_);
    node.is_to_show = true;
    run.to_show.push_back(index);
    return changed(run, index);
  }
  if (verdict.why != Why::PastUnfinished && verdict.why != Why::PastDownstreamUnfinished) return;
  node.waits_on_past = true;
  watch_past(run, index);
  if (!options_.test_run) return;
  set_timer(ref, node.wake_at, now_ + test_poll);
  if (!waited_on_past) step_.notes.push_back({record, "Waiting: " + describe(verdict)});
}

void Core::watch_past(const ActiveRun& run, int index) {
  const Task& task = *run.nodes[index].task;
  if (!task.depends_on_past) return;
  Names task_ids{"", task.task_id};
  if (task.wait_for_downstream) {
    for (const int child : task.downstream) task_ids.push_back(run.dag->tasks[child].task_id);
  }
  watch({run.serial, index}, run.record.dag_id, task_ids);
}

void Core::schedule(ActiveRun& run, int index) {
  TaskNode& node = run.nodes[index];
  TaskInstance& record = node.record;
  if (record.state == TaskState::None || record.state == TaskState::UpForRetry) {
    // A task that has not run takes its retries from the newest version.
    if (record.state == TaskState::None) record.max_tries = record.try_number + node.task->retries;
    begin_try(record, step_.changes);
    discard_former_instances(run, node.position);
  }
  record.not_before.reset();
  if (node.task->native_kind == NativeKind::Empty) {
    record.dag_version = run.dag->version;
    conclude(record, TaskState::Success, {}, now_);
    publish(run, index, {});
    owe_callbacks(run, index, CallbackEvent::Success);
  } else {
    record.state = TaskState::Scheduled;
    node.offered = true;
    if (const Claim pool = pool_claim(node); pool.limit < pool.units) {
      step_.notes.push_back(
          {record,
           fmt::format("It needs {} of pool '{}', which {}. It waits for `etesian pools set`",
                       counted(pool.units, "slot"), node.task->pool,
                       pools_.contains(node.task->pool) ? fmt::format("has {}", pool.limit) : "does not exist"),
           true});
    }
    ready_.offer({-node.task->priority, run.record.position(), {run.serial, index}});
  }
  changed(run, index);
}

void Core::check_wait(ActiveRun& run, int index, std::optional<bool> has_file) {
  TaskNode& node = run.nodes[index];
  const TaskRef ref{run.serial, index};
  const auto condition = Json::parse(node.record.wait.value()).get<Condition>();
  if (condition.kind == Awaited::Trigger) return await_trigger(run, index, condition);
  // Airflow 3 waits for a triggered run outside the task's `execute`, as it does for a deferral.
  const bool is_executing = condition.sensor.mode != SensorMode::Deferred && condition.kind != Awaited::Run;
  const bool is_timed = is_executing || dialect_has(run.dag->dialect, "execution_timeout_spans_deferrals");
  std::optional<Poke> found = condition.kind == Awaited::Approval
                                  ? await_answer(run, index, condition)
                                  : examine(condition, timeout_counts_from(node.record, condition, now_),
                                            is_timed ? node.task->timeout : std::nullopt, history_, has_file, now_);
  if (!found) return;
  Poke& poke = *found;
  if (poke.outcome) {
    const std::string& error = poke.outcome->error;
    step_.notes.push_back({node.record, error.empty() ? "The wait is over" : "The wait is over: " + error});
    if (condition.deferral && poke.outcome->outcome == Ending::Success) {
      return resume(run, index, resumption(condition, {{"event", condition.deferral->event}}));
    }
    return end_try(run, index, *poke.outcome);
  }
  if (condition.kind == Awaited::File && !has_file) {
    if (!searches_.contains(ref))
      step_.searches.push_back({searches_[ref] = new_id(), ref, condition.pattern, condition.recursive});
    return set_timer(ref, node.wake_at, poke.look_again);
  }
  if (condition.sensor.mode == SensorMode::Reschedule && !node.record.first_reschedule_date) {
    node.record.first_reschedule_date = node.record.start_date.value_or(now_);
    changed(run, index);
  }
  watch(ref, is_deferral(condition) ? run.record.dag_id : condition.dag_id, poke.watch);
  if (options_.test_run && !poke.watch.empty()) {
    poke.look_again = std::min(now_ + test_poll, poke.look_again.value_or(Instant::max()));
  }
  if (const auto& renewal = node.record.not_before) {
    poke.look_again = std::min(*renewal, poke.look_again.value_or(Instant::max()));
  }
  set_timer(ref, node.wake_at, poke.look_again);
}

void Core::dispatch() {
  const std::optional<TaskRef> ref = ready_.admit([&](TaskRef candidate) -> std::optional<Claims> {
    const ActiveRun* run = find_run(candidate.serial);
    if (run == nullptr || !run->nodes[candidate.index].offered) return std::nullopt;
    return claims_for(*run, run->nodes[candidate.index]);
  });
  if (!ref) return;
  ActiveRun& run = runs_.at(ref->serial);
  TaskInstance& record = run.nodes[ref->index].record;
  const std::string attempt_id = new_id();
  record.state = TaskState::Running;
  record.attempt_id = attempt_id;
  record.dag_version = run.dag->version;
  record.pool = run.nodes[ref->index].task->pool;
  record.pool_slots = run.nodes[ref->index].task->pool_slots;
  record.end_date.reset();
  if (record.reschedules == 0 && !record.resume) record.start_date = now_;
  if ((record.try_number > 1 || record.reschedules > 0) && !record.resume) step_.changes.restarted.push_back(record);
  attempts_[attempt_id] = *ref;
  changed(run, ref->index);
  step_.launches.push_back({attempt_id, run.dag, run.record, record});
  if (!tells_own_start(*run.dag, *run.nodes[ref->index].task)) tell_listeners(record, "on_task_instance_running");
}

Claim Core::pool_claim(const TaskNode& node) const {
  constexpr int unlimited = std::numeric_limits<int>::max();
  const std::string& pool_name = node.offered ? node.task->pool : node.record.pool;
  const int units = node.offered ? node.task->pool_slots : node.record.pool_slots;
  const auto pool = pools_.find(pool_name);
  int nodes = pool == pools_.end() ? 0 : pool->second.slots;
  // A test is often run where the production pools were never made.
  if (nodes < 0 || (options_.test_run && nodes < units)) nodes = unlimited;
  return {"p " + pool_name, units, nodes};
}

/// What a task that is in line needs, or what one that has started holds. The pool's claim comes first.
Claims Core::claims_for(const ActiveRun& run, const TaskNode& node) const {
  const Dag& dag = *run.dag;
  const std::string_view run_id = run.record.run_id;
  Claims claims;
  claims.reserve(2);
  claims.push_back(pool_claim(node));
  claims.push_back(run.task_limit);
  // By id, so as to count an instance that still runs after an edit has mapped or unmapped its task.
  const Task* defined = node.task != nullptr ? node.task : dag.find(node.record.task_id);
  if (defined == nullptr) return claims;
  const Task& task = *defined;
  if (task.max_active_tis_per_dag) {
    claims.push_back({fmt::format("task {} {}", dag.dag_id, task.task_id), 1, *task.max_active_tis_per_dag});
  }
  if (task.max_active_tis_per_dagrun) {
    claims.push_back(
        {fmt::format("task {} {} {}", dag.dag_id, task.task_id, run_id), 1, *task.max_active_tis_per_dagrun});
  }
  return claims;
}

void Core::end_attempt(ActiveRun& run, int index, const Outcome& outcome) {
  TaskNode& node = run.nodes[index];
  TaskInstance& record = node.record;
  const bool was_trigger = !has_own_process(record);
  record.attempt_id.reset();
  node.stop_sent = false;
  if (outcome.rendered.is_object()) step_.changes.rendered.push_back(rendered_record(record, outcome.rendered));
  if (node.task == nullptr && run.dag->positions.contains(record.task_id)) {
    discard_former_instances(run, run.dag->positions.at(record.task_id));
  }
  if (record.state == TaskState::Running) {
    for (const auto& [key, text] : outcome.xcoms) {
      step_.changes.xcoms.push_back({record.dag_id, record.run_id, record.task_id, record.map_index, key, text, now_});
    }
    end_try(run, index, outcome);
  } else if (record.state == TaskState::Deferred) {
    end_trigger(run, index, outcome);
  } else {
    // Someone cleared or marked it meanwhile, and that stands.
    if (record.state == TaskState::Restarting) record.state = TaskState::None;
    if (record.state == TaskState::Failed && !was_trigger) owe_callbacks(run, index, CallbackEvent::Failure);
    if (record.state == TaskState::Success && !was_trigger) owe_callbacks(run, index, CallbackEvent::Success);
  }
  if (node.task == nullptr && !is_finished(record.state)) remove_dropped(record);
  changed(run, index);
  wake({run.serial, index});
}

void Core::end_try(ActiveRun& run, int index, const Outcome& outcome) {
  TaskNode& node = run.nodes[index];
  TaskInstance& record = node.record;
  const Instant ended = outcome.ended_at.value_or(now_);
  if (outcome.started_at && record.reschedules == 0 && !record.resume)
    record.start_date = std::max(record.start_date, std::optional(std::min(*outcome.started_at, ended)));
  const bool may_retry = node.task != nullptr && record.try_number <= record.max_tries;
  if (outcome.outcome == Ending::Success) {
    conclude(record, TaskState::Success, {}, ended);
    owe_callbacks(run, index, CallbackEvent::Success);
    record.length = outcome.length;
    publish(run, index, outcome);
    if (node.task != nullptr) apply_skips(run, index, outcome.skip);
  } else if (outcome.outcome == Ending::Skipped) {
    conclude(record, TaskState::Skipped, outcome.error, ended);
    owe_callbacks(run, index, CallbackEvent::Skipped);
  } else if (outcome.outcome == Ending::NotStarted) {
    record.state = TaskState::Scheduled;
  } else if (outcome.outcome == Ending::Reschedule) {
    record.state = TaskState::UpForReschedule;
    record.not_before = outcome.reschedule_at;
    record.end_date = ended;
    record.resume.reset();
    if (!record.first_reschedule_date) record.first_reschedule_date = record.start_date;
    ++record.reschedules;
  } else if (outcome.outcome == Ending::Wait && outcome.wait) {
    record.state = state_while_waiting(outcome.wait->sensor.mode);
    Condition condition = *outcome.wait;
    set_deadline(condition, *run.dag, record, ended);
    record.wait = to_text(condition);
    searches_.erase({run.serial, index});
    if (condition.can_change && record.state == TaskState::UpForReschedule) {
      record.not_before = ended + std::max(condition.sensor.poke_interval, least_renewal);
    }
    record.resume.reset();
    step_.notes.push_back({record, "Waiting for " + describe(*outcome.wait)});
  } else if (outcome.outcome != Ending::Fatal && may_retry) {
    conclude(record, TaskState::UpForRetry, outcome.error, ended);
    if (outcome.outcome != Ending::Interrupted) {
      record.not_before = ended + retry_pause(*node.task, record, options_.max_retry_delay);
    }
    owe_callbacks(run, index, CallbackEvent::Retry);
  } else {
    conclude(record, TaskState::Failed, outcome.error, ended);
    owe_callbacks(run, index, CallbackEvent::Failure);
    for (int other = 0; run.dag->fail_fast && other < std::ssize(run.nodes); ++other) {
      TaskNode& victim = run.nodes[other];
      if (!victim.present || victim.task == nullptr || is_finished(victim.record.state) || victim.task->is_teardown)
        continue;
      // As in Airflow, a mapped task's other instances go on.
      if (victim.task == node.task) continue;
      cut_short(victim.record, fmt::format("'{}' failed, and the DAG has fail_fast", record.task_id), now_);
      changed(run, other);
    }
  }
  if (outcome.outcome == Ending::Interrupted) step_.notes.push_back({record, outcome.error});
  changed(run, index);
  wake({run.serial, index});
}

void Core::publish(ActiveRun& run, int index, const Outcome& outcome) {
  const TaskNode& node = run.nodes[index];
  if (node.task == nullptr) return;
  const Publication done = publish_outlets(*node.task, node.record, run.record, outcome, history_, now_, step_.changes);
  dags_to_review_.insert(done.consumers.begin(), done.consumers.end());
  for (const std::string& warning : done.warnings) step_.notes.push_back({node.record, warning});
}

void Core::apply_skips(ActiveRun& run, int index, const Names& task_ids) {
  TaskInstance& record = run.nodes[index].record;
  record.skips = task_ids;
  std::ranges::sort(record.skips);
  for (const std::string& task_id : task_ids) {
    const auto at = run.dag->positions.find(task_id);
    if (at == run.dag->positions.end()) continue;
    for (const int other : subjects(run, run.nodes[index], at->second)) {
      TaskNode& node = run.nodes[other];
      if (!node.present || is_finished(node.record.state) || node.record.state == TaskState::Running) continue;
      conclude(node.record, TaskState::Skipped, fmt::format("'{}' left it out", record.task_id), now_);
      changed(run, other);
    }
  }
}

void Core::owe_callbacks(ActiveRun& run, int index, CallbackEvent event) {
  TaskNode& node = run.nodes[index];
  if (node.task == nullptr || node.task->callbacks.on(event).empty()) return tell_listeners(run, index, event);
  const TaskInstance& record = node.record;
  owe({.dag_id = record.dag_id, .run_id = record.run_id, .task_id = record.task_id, .event = event, .subject = record},
      node.task->callbacks.on(event));
  tell_listeners(run, index, event);
  node.held_until = now_ + options_.callback_patience;
  wake({run.serial, index});
}

/// Follows every change to a task's record.
void Core::changed(ActiveRun& run, int index) {
  if (!std::exchange(run.nodes[index].dirty, true)) dirty_.push_back({run.serial, index});
  account(run, index);
  notify(run.record.dag_id, run.nodes[index].record.task_id);
}

/// Brings all that is derived from a task's record in line with it.
void Core::account(ActiveRun& run, int index) {
  TaskNode& node = run.nodes[index];
  const TaskInstance& record = node.record;
  if (record.state != TaskState::Scheduled) node.offered = false;
  if (is_finished(record.state) && !node.held_until) set_timer({run.serial, index}, node.wake_at, std::nullopt);
  const bool is_wanted = record.state == TaskState::Running || record.state == TaskState::Deferred;
  if (record.attempt_id && !is_wanted && !std::exchange(node.stop_sent, true)) {
    step_.stops.push_back(*record.attempt_id);
  }

  Claims wanted;
  if (has_own_process(record) || record.state == TaskState::Running) {
    wanted = claims_for(run, node);
  } else if (record.state == TaskState::Deferred) {
    const auto pool = pools_.find(record.pool);
    if (pool != pools_.end() && pool->second.include_deferred) wanted = {pool_claim(node)};
  }
  ready_.take(wanted);
  ready_.release(std::exchange(node.held, std::move(wanted)));

  const auto recount = [](bool& counted, bool counts, int& total) {
    total += static_cast<int>(counts) - static_cast<int>(std::exchange(counted, counts));
  };
  recount(node.is_moving, record.attempt_id || record.wait || node.offered || node.wake_at || node.held_until,
          run.moving);
  recount(node.is_stalled, node.waits_on_past && !is_finished(record.state), run.stalled);
  if (!node.held_until && !node.is_to_show) show(run, index);
}

void Core::show(ActiveRun& run, int index) {
  TaskNode& node = run.nodes[index];
  const TaskState state = is_finished(node.record.state) ? node.record.state : TaskState::None;
  const TaskState before = std::exchange(node.shown, state);
  if (state == before) return;
  run.unfinished += static_cast<int>(is_finished(before)) - static_cast<int>(is_finished(state));
  runs_to_review_.insert(run.serial);
  if (node.task == nullptr) return;
  // Returns whether a verdict could have changed, so that many instances don't each wake many others.
  const auto move = [&](StateCounts& counts) {
    const auto shape = counts.shape();
    counts.add(before, -1);
    counts.add(state);
    return counts.shape() != shape;
  };
  const auto wake_all = [&](const std::vector<int>& indexes) {
    for (const int other : indexes) wake({run.serial, other});
  };
  // A task that is mapped over this one may be waiting to learn its length.
  const bool own_counts_differ = move(run.nodes[node.position].own);
  if (own_counts_differ) notify(run.record.dag_id, node.task->task_id);
  for (const int teardown : node.task->teardowns) {
    if (own_counts_differ || in_step(*node.task, run.dag->tasks[teardown])) wake_all(subjects(run, node, teardown));
  }
  for (const int child : node.task->downstream) {
    TaskNode& below = run.nodes[child];
    wake({run.serial, child});
    if (in_step(*below.task, *node.task)) {
      if (node.record.map_index < std::ssize(below.instances)) wake_all(subjects(run, node, child));
      continue;
    }
    const bool setups_differ = node.task->is_setup && move(below.setups);
    if (move(below.upstream) || setups_differ) wake_all(below.instances);
  }
  for (const int guarded : node.task->guarded) {
    wake({run.serial, guarded});
    TaskNode& below = run.nodes[guarded];
    if (!in_step(*node.task, *below.task)) {
      if (move(below.indirect_setups)) wake_all(below.instances);
    } else if (node.record.map_index < std::ssize(below.instances)) {
      wake_all(subjects(run, node, guarded));
    }
  }
}

}  // namespace etesian
