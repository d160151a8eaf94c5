#include "core/deadlines.hpp"

#include <algorithm>
#include <set>

namespace etesian {
namespace {

Instant reference_of(const Deadline& deadline, const Run& run) {
  if (deadline.reference == DeadlineReference::LogicalDate) return run.position();
  return deadline.at.value_or(run.created_at);
}

DeadlineTimer question_for(const Run& run, long long place, Instant queued_at) {
  return {run.dag_id, run.run_id, CallbackEvent::Deadline, -1 - place, queued_at};
}

/// A new DAG's first run is often overdue as soon as it is made. As in Airflow, that is no miss.
bool is_overdue_first_run(const DeadlineTimer& timer, const Run& run, History& history) {
  return run.created_at > timer.due_at && !history.run_before(run, Predecessors::NotManual);
}

Lateness judge_sla(const DeadlineTimer& timer, const Run& run, const Dag& dag, History& history) {
  if (history.dag_status(dag.dag_id).value().is_paused || is_overdue_first_run(timer, run, history)) return {};
  Lateness late;
  bool has_address = false;
  for (TaskInstance& instance : history.tasks(run.key())) {
    const Task* task = dag.find(instance.task_id);
    if (task == nullptr || task->sla != Duration(timer.subject)) continue;
    if (is_finished(instance.state) && !is_failure(instance.state) && instance.end_date <= timer.due_at) continue;
    // One instance speaks for a mapped task.
    if (!late.tasks.empty() && late.tasks.back().task_id == instance.task_id) continue;
    has_address = has_address || !task->email.empty();
    late.tasks.push_back(std::move(instance));
  }
  if (!late.tasks.empty()) late.callbacks = dag.callbacks.sla_miss;
  if (has_address) late.callbacks.emplace_back("email_on_sla_miss");
  return late;
}

}  // namespace

void set_deadlines(const Run& run, const Dag& dag, Changes& changes) {
  if (run.is_test) return;
  for (long long at = 0; at < std::ssize(dag.deadlines); ++at) {
    const Deadline& deadline = dag.deadlines[at];
    const Instant due_at = reference_of(deadline, run) + deadline.interval;
    changes.deadline_timers.push_back(deadline.is_computed
                                          ? question_for(run, at, run.created_at)
                                          : DeadlineTimer{run.dag_id, run.run_id, CallbackEvent::Deadline, at, due_at});
  }
  if (run.run_type != RunType::Scheduled) return;
  std::set<Duration> slas;
  for (const Task& task : dag.tasks) {
    if (!task.sla || !slas.insert(*task.sla).second) continue;
    changes.deadline_timers.push_back(
        {run.dag_id, run.run_id, CallbackEvent::SlaMiss, task.sla->count(), run.run_after + *task.sla});
  }
}

void restart_deadlines(const Run& run, const Dag& dag, History& history, Instant now, Changes& changes) {
  if (dag.deadlines.empty()) return;
  for (DeadlineTimer& timer : history.deadline_timers(run.key())) {
    if (timer.event != CallbackEvent::Deadline || timer.place() >= std::ssize(dag.deadlines)) continue;
    const Deadline& deadline = dag.deadlines[timer.place()];
    if (deadline.reference != DeadlineReference::QueuedAt || timer.due_at <= now || timer.asks_for_time()) continue;
    if (deadline.is_computed) {
      changes.deadline_timers.push_back(question_for(run, timer.place(), now));
      changes.spent_deadline_timers.push_back(std::move(timer));
      continue;
    }
    timer.due_at = now + deadline.interval;
    changes.deadline_timers.push_back(std::move(timer));
  }
}

void cancel_deadlines(const Run& run, const Dag& dag, History& history, Changes& changes) {
  const auto has_sla = [](const Task& task) { return task.sla.has_value(); };
  if (run.state != RunState::Success || (dag.deadlines.empty() && std::ranges::none_of(dag.tasks, has_sla))) return;
  const bool hides_failure = std::ranges::any_of(history.tasks(run.key()), is_failure, &TaskInstance::state);
  for (DeadlineTimer& timer : history.deadline_timers(run.key())) {
    const bool is_met = timer.event == CallbackEvent::Deadline || !hides_failure;
    if (is_met && run.end_date <= timer.due_at) changes.spent_deadline_timers.push_back(std::move(timer));
  }
}

Lateness judge_deadline(const DeadlineTimer& timer, History& history) {
  const Run run = history.run({timer.dag_id, timer.run_id}).value();
  const DagPtr dag = history.dag(timer.dag_id);
  if (timer.event == CallbackEvent::SlaMiss) return judge_sla(timer, run, *dag, history);
  if (timer.place() >= std::ssize(dag->deadlines)) return {};
  if (timer.asks_for_time()) return {.callbacks = {"deadline_time"}};
  if (run.state == RunState::Success) {
    // With the service down, a run's tasks can all end long before the run does.
    const auto ended_in_time = [&](const TaskInstance& task) { return task.end_date <= timer.due_at; };
    const std::vector<TaskInstance> tasks = history.tasks(run.key());
    if (run.end_date <= timer.due_at || (!tasks.empty() && std::ranges::all_of(tasks, ended_in_time))) return {};
  }
  return {.callbacks = {dag->deadlines[timer.subject].callback}};
}

}  // namespace etesian
