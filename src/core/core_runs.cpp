#include "core/asset_rules.hpp"
#include "core/core.hpp"
#include "core/deadlines.hpp"
#include "core/run_order.hpp"
#include "core/run_records.hpp"

namespace etesian {

void Core::review_run(ActiveRun& run) {
  const auto running = [&] { return run.record.state == RunState::Running; };
  if (running() && run.dag->run_timeout && run.unfinished > 0) {
    const Instant deadline = run.record.start_date.value_or(now_) + *run.dag->run_timeout;
    set_timer({run.serial, -1}, run.wake_at, deadline > now_ ? std::optional(deadline) : std::nullopt);
    if (deadline <= now_) {
      for (int index = 0; index < std::ssize(run.nodes); ++index) {
        TaskInstance& record = run.nodes[index].record;
        // As in Airflow, one that was never scheduled stays so, and cannot pass for done.
        if (!run.nodes[index].present || is_finished(record.state) || record.state == TaskState::None) continue;
        conclude(record, TaskState::Skipped, "the run passed its dagrun_timeout", now_);
        record.cut_short = true;
        changed(run, index);
      }
      finish_run(run, RunState::Failed, "timed_out");
    }
  }

  while (!run.to_judge.empty() || !run.to_show.empty()) {
    if (run.to_judge.empty()) {
      for (const int index : std::exchange(run.to_show, {})) {
        run.nodes[index].is_to_show = false;
        account(run, index);
      }
      continue;
    }
    const int index = run.to_judge.front();
    TaskNode& node = run.nodes[index];
    // A sensor may be waiting on this very run, so what has changed in it must reach the history first.
    // So must the loss of XComs, which are counted to size a mapped task.
    if ((node.record.wait && !dirty_.empty()) || !step_.changes.restarted.empty()) {
      runs_to_review_.insert(run.serial);
      return;
    }
    run.to_judge.pop_front();
    node.due = false;
    if (!node.present) continue;
    judge(run, index);
    account(run, index);
  }
  if (run.moving > 0) return;

  if (running() && run.unfinished == 0) {
    const bool failed = std::ranges::any_of(run.nodes, [](const TaskNode& node) {
      return node.task != nullptr && node.task->is_leaf && is_failure(node.record.state);
    });
    if (run.record.reason == "marked_failed") {
      finish_run(run, RunState::Failed, run.record.reason);
    } else {
      finish_run(run, failed ? RunState::Failed : RunState::Success, failed ? "task_failure" : "success");
    }
  } else if (running() && run.stalled > 0) {
    dags_to_review_.insert(run.record.dag_id);
  } else if (running() && !run.on_hold) {
    finish_run(run, RunState::Failed, "all_tasks_deadlocked");
  }
  if (!running()) unload(run.record.key());
}

void Core::finish_run(ActiveRun& run, RunState state, std::string reason) {
  run.record.state = state;
  run.record.end_date = now_;
  run.record.reason = std::move(reason);
  save(run.record);
  const CallbackEvent event = state == RunState::Success ? CallbackEvent::Success : CallbackEvent::Failure;
  if (const Names& names = run.dag->callbacks.on(event); !names.empty()) {
    Callback callback{.dag_id = run.record.dag_id, .run_id = run.record.run_id, .event = event};
    const auto rank = [&](const TaskInstance& task) {
      return std::pair(state == RunState::Failed && task.state == TaskState::Failed, task.end_date);
    };
    for (const TaskNode& node : run.nodes) {
      const bool usable = node.present && node.task != nullptr;
      if (usable && (!callback.subject || rank(node.record) >= rank(*callback.subject))) callback.subject = node.record;
    }
    owe(std::move(callback), names);
  }
  tell_listeners(run.record);
  cancel_deadlines(run.record, *run.dag, history_, step_.changes);
  if (const auto found = schedules_.find(run.record.dag_id); found != schedules_.end()) {
    found->second.has_new_failure |= run.record.reason == "task_failure";
    dags_to_review_.insert(run.record.dag_id);
  }
}

void Core::review_dag(const std::string& dag_id) {
  const auto found = schedules_.find(dag_id);
  if (found == schedules_.end()) return;
  Schedule& schedule = found->second;
  if (schedule.wake_at) dag_timers_.erase({*schedule.wake_at, dag_id});
  schedule.wake_at.reset();
  std::vector<Backfill> backfills = history_.unfinished_backfills(dag_id);
  if (!schedule.status.is_current() || (schedule.status.is_paused && backfills.empty())) return;
  const DagPtr dag = history_.dag(dag_id);

  if (std::exchange(schedule.has_new_failure, false) && dag->max_consecutive_failed_runs > 0) {
    const int limit = dag->max_consecutive_failed_runs;
    const std::vector<Run> latest = dialect_has(dag->dialect, "failed_runs_are_counted_by_date")
                                        ? history_.latest_runs(dag_id, limit)
                                        : history_.last_due_runs(dag_id, limit);
    if (std::ranges::count(latest, RunState::Failed, &Run::state) == limit) {
      schedule.status.is_paused = true;
      schedule.next_is_known = false;
      step_.changes.dags.push_back(schedule.status);
      for (const long long serial : std::set(schedule.runs)) reload(runs_.at(serial).record.key());
      dags_to_review_.insert(dag_id);
      return;
    }
  }

  const auto wake_at = [&](std::optional<Instant> at) {
    if (at && (!schedule.wake_at || at < schedule.wake_at)) schedule.wake_at = at;
  };
  if (!schedule.status.is_paused) wake_at(start_queued(schedule, *dag, nullptr));
  for (Backfill& backfill : backfills) {
    // An edit since it was made would otherwise have its latest run start, wait, give way and start again for ever.
    if (backfill.run_backwards && must_run_in_order(*dag)) backfill.run_backwards = false;
    if (!backfill.is_paused && (!schedule.status.is_paused || backfill.ignores_pause)) {
      wake_at(start_queued(schedule, *dag, &backfill));
    }
  }
  const auto may_create = [&] {
    return step_.changes.runs.empty() && accepting_ && !schedule.status.is_paused && !dag->schedule_hold;
  };
  if (may_create()) wake_at(create_due(schedule, *dag));
  if (may_create() && dag->triggered_by && has_room(schedule, dag->max_active_runs) &&
      trigger_from_assets(*dag, history_, now_, step_.changes)) {
    notify(dag_id, "");
  }
  // Whatever changed must reach the history before more is decided.
  if (!step_.changes.runs.empty() || !step_.changes.dags.empty()) dags_to_review_.insert(dag_id);
  if (schedule.wake_at) dag_timers_.insert({*schedule.wake_at, dag_id});
}

/// Returns when the next run that is not due yet will be.
std::optional<Instant> Core::start_queued(Schedule& schedule, const Dag& dag, const Backfill* backfill) {
  const int limit = backfill != nullptr ? backfill->max_active_runs : dag.max_active_runs;
  int room = limit - running_runs(schedule, backfill != nullptr ? std::optional(backfill->id) : std::nullopt);
  const auto due_at = [](const Run& run) { return std::max(run.run_after, run.position()); };
  const auto may_start = [&](const Run& run) { return due_at(run) <= now_ && !blocking_run(dag, run, history_); };

  // Thousands can be queued, and the rest matter only if one of the first cannot start.
  std::vector<Run> queued = history_.queued_runs(dag.dag_id, backfill, std::max(room, 1));
  if (room > 0 && !std::ranges::all_of(queued, may_start)) queued = history_.queued_runs(dag.dag_id, backfill, -1);

  std::optional<Instant> wake_at;
  for (Run& run : queued) {
    if (due_at(run) > now_) wake_at = std::min(due_at(run), wake_at.value_or(Instant::max()));
    if (!may_start(run)) continue;
    if (room <= 0) {
      if (step_.changes.runs.empty()) yield_to(schedule, run);
      break;
    }
    --room;
    run.state = RunState::Running;
    run.start_date = now_;
    save(run);
    tell_listeners(run);
    unload(run.key());
    load(std::move(run));
  }
  return wake_at;
}

/// A later run that only waits on the past gives up its place, since it may be waiting on this very run.
void Core::yield_to(Schedule& schedule, const Run& waiting) {
  ActiveRun* latest = nullptr;
  for (const long long serial : schedule.runs) {
    ActiveRun& run = runs_.at(serial);
    const bool is_stuck = run.record.state == RunState::Running && run.stalled > 0 && run.moving == 0;
    const Instant to_beat = latest != nullptr ? latest->record.position() : waiting.position();
    if (is_stuck && run.record.backfill_id == waiting.backfill_id && run.record.position() > to_beat) latest = &run;
  }
  if (latest == nullptr) return;
  latest->record.state = RunState::Queued;
  save(latest->record);
  unload(latest->record.key());
}

/// Makes the next scheduled run if it is due and there is room; else returns when it will be due.
std::optional<Instant> Core::create_due(Schedule& schedule, const Dag& dag) {
  if (schedule.rests_until > now_) return schedule.rests_until;
  const int limit = dag.timetable->waits_for_active_runs() ? std::min(dag.max_active_runs, 1) : dag.max_active_runs;
  if (!has_room(schedule, limit)) {
    // Without catchup, a later run may be the one to make by the time there is room.
    if (schedule.status.last_interval() && !dag.catchup) {
      schedule.next_is_known = false;
      schedule.next.reset();
      schedule.question.reset();
    }
    return std::nullopt;
  }
  if (dag.timetable->is_opaque()) {
    const bool is_asked = consult(schedule, dag);
    const Instant starts = schedule.next ? schedule.next->run_after : Instant::max();
    if (!is_asked && starts > now_) return std::min(starts, schedule.ask_again);
  } else if (!std::exchange(schedule.next_is_known, true)) {
    schedule.next = dag.timetable->next(schedule.status.last_interval(), dag.restriction, now_);
  }
  if (!schedule.next) return std::nullopt;
  const ScheduledRun due = *schedule.next;
  if (due.run_after > now_) return due.run_after;

  if (!history_.run_at(dag.dag_id, due.interval.start)) {
    add_run(scheduled_run(dag, due, RunType::Scheduled, history_, now_), dag, step_.changes);
    notify(dag.dag_id, "");
  }
  schedule.status.last_interval_start = due.interval.start;
  schedule.status.last_interval_end = due.interval.end;
  take_next(schedule);
  schedule.next_is_known = schedule.next.has_value();
  schedule.question.reset();
  schedule.status.foreseen = schedule.next;
  schedule.status.timetable_error.reset();
  step_.changes.dags.push_back(schedule.status);
  return std::nullopt;
}

/// Whether another run may be made. Those of backfills don't count.
bool Core::has_room(const Schedule& schedule, int limit) const {
  const auto queued = std::ssize(history_.queued_runs(schedule.status.dag_id, nullptr, limit));
  return running_runs(schedule, std::nullopt) + queued < limit;
}

int Core::running_runs(const Schedule& schedule, std::optional<long long> backfill_id) const {
  return static_cast<int>(std::ranges::count_if(schedule.runs, [&](long long serial) {
    const Run& run = runs_.at(serial).record;
    return run.state == RunState::Running && run.backfill_id == backfill_id;
  }));
}

void Core::save(const Run& record) {
  step_.changes.runs.push_back(record);
  notify(record.dag_id, "");
}

void Core::owe(Callback callback, const Names& names) {
  callback.created_at = now_;
  for (const std::string& name : names) {
    callback.id = new_id();
    callback.name = name;
    callbacks_.add(callback);
    step_.changes.callbacks.push_back(callback);
    ++callback.position;
  }
}

}  // namespace etesian
