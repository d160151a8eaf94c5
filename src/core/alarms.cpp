#include "core/alarms.hpp"

#include <algorithm>
#include <set>

namespace etesian {
namespace {

Instant reference_of(const Deadline& deadline, const Run& run) {
  if (deadline.reference == DeadlineReference::LogicalDate) return run.position();
  return deadline.at.value_or(run.created_at);
}

/// A catchup would otherwise send a notice for every date. Of the runs that were overdue together only the first
/// counts, and as in Airflow none does before the DAG has run at all.
bool is_part_of_a_backlog(const Alarm& alarm, const Run& run, History& history) {
  if (run.created_at <= alarm.due_at) return false;
  const std::optional<Run> previous = history.run_before(run, Predecessors::NotManual);
  return !previous || previous->created_at > alarm.due_at;
}

Lateness judge_sla(const Alarm& alarm, const Run& run, const Dag& dag, History& history) {
  if (history.dag_status(dag.dag_id).value().is_paused || is_part_of_a_backlog(alarm, run, history)) return {};
  Lateness late;
  bool has_address = false;
  for (TaskInstance& instance : history.tasks(run.key())) {
    const Task* task = dag.find(instance.task_id);
    if (task == nullptr || task->sla != Duration(alarm.subject)) continue;
    if (is_finished(instance.state) && !is_failure(instance.state) && instance.end_date <= alarm.due_at) continue;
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

void set_alarms(const Run& run, const Dag& dag, Changes& changes) {
  if (run.is_test) return;
  for (long long at = 0; at < std::ssize(dag.deadlines); ++at) {
    const Deadline& deadline = dag.deadlines[at];
    changes.alarms.push_back(
        {run.dag_id, run.run_id, CallbackEvent::Deadline, at, reference_of(deadline, run) + deadline.interval});
  }
  if (run.run_type != RunType::Scheduled) return;
  std::set<Duration> slas;
  for (const Task& task : dag.tasks) {
    if (!task.sla || !slas.insert(*task.sla).second) continue;
    changes.alarms.push_back(
        {run.dag_id, run.run_id, CallbackEvent::SlaMiss, task.sla->count(), run.run_after + *task.sla});
  }
}

void restart_deadlines(const Run& run, const Dag& dag, History& history, Instant now, Changes& changes) {
  if (dag.deadlines.empty()) return;
  for (Alarm& alarm : history.alarms(run.key())) {
    if (alarm.event != CallbackEvent::Deadline || alarm.subject >= std::ssize(dag.deadlines)) continue;
    const Deadline& deadline = dag.deadlines[alarm.subject];
    if (deadline.reference != DeadlineReference::QueuedAt || alarm.due_at <= now) continue;
    alarm.due_at = now + deadline.interval;
    changes.alarms.push_back(std::move(alarm));
  }
}

void cancel_alarms(const Run& run, const Dag& dag, History& history, Changes& changes) {
  const auto has_sla = [](const Task& task) { return task.sla.has_value(); };
  if (run.state != RunState::Success || (dag.deadlines.empty() && std::ranges::none_of(dag.tasks, has_sla))) return;
  const bool hides_failure = std::ranges::any_of(history.tasks(run.key()), is_failure, &TaskInstance::state);
  for (Alarm& alarm : history.alarms(run.key())) {
    const bool is_met = alarm.event == CallbackEvent::Deadline || !hides_failure;
    if (is_met && run.end_date <= alarm.due_at) changes.spent_alarms.push_back(std::move(alarm));
  }
}

Lateness judge_alarm(const Alarm& alarm, History& history) {
  const Run run = history.run({alarm.dag_id, alarm.run_id}).value();
  const DagPtr dag = history.dag(alarm.dag_id);
  if (alarm.event == CallbackEvent::SlaMiss) return judge_sla(alarm, run, *dag, history);
  if (alarm.subject >= std::ssize(dag->deadlines)) return {};
  if (run.state == RunState::Success) {
    // With the service down, a run's tasks can all end long before the run does.
    const auto ended_in_time = [&](const TaskInstance& task) { return task.end_date <= alarm.due_at; };
    const std::vector<TaskInstance> tasks = history.tasks(run.key());
    if (run.end_date <= alarm.due_at || (!tasks.empty() && std::ranges::all_of(tasks, ended_in_time))) return {};
  }
  return {.callbacks = {dag->deadlines[alarm.subject].callback}};
}

}  // namespace etesian
