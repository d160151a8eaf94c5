#include "core/core.hpp"
#include "core/deadlines.hpp"
#include "core/listeners.hpp"

namespace etesian {
namespace {

/// How many runs of a catchup one question asks for.
constexpr size_t runs_per_question = 100;

}  // namespace

/// Asks a custom timetable for the next run, unless that is due or freshly known. Returns whether an answer is awaited.
bool Core::consult(Schedule& schedule, const Dag& dag) {
  const bool is_due = schedule.next && schedule.next->run_after <= now_;
  if (!schedule.question && !is_due && (!schedule.next_is_known || now_ >= schedule.ask_again)) {
    schedule.question = new_id();
    step_.questions.push_back({*schedule.question,
                               history_.dag(dag.dag_id),
                               {.last = schedule.status.last_interval(),
                                .restriction = dag.restriction,
                                .count = dag.catchup ? runs_per_question : 1,
                                .until = now_}});
  }
  return schedule.question.has_value();
}

Step Core::timetable_answered(const TimetableQuestion& question, const TimetableResult& answer, Instant now) {
  now_ = now;
  const auto found = schedules_.find(question.dag->dag_id);
  if (found == schedules_.end() || found->second.question != question.id) return take_step();
  Schedule& schedule = found->second;
  schedule.question.reset();
  schedule.next_is_known = true;
  schedule.ask_again = now + options_.timetable_refresh;
  dags_to_review_.insert(found->first);

  TimetableResult checked = answer;
  // A fault after some good runs is met again once those are made.
  if (!checked.runs.empty()) checked.error.reset();
  // A run that came due while the question was out stands: without catchup the answer has passed over it.
  if (!checked.error && !(schedule.next && schedule.next->run_after <= now)) {
    schedule.later.assign(checked.runs.begin(), checked.runs.end());
    take_next(schedule);
  }
  DagStatus& status = schedule.status;
  if (status.foreseen != schedule.next || status.timetable_error != checked.error) {
    status.foreseen = schedule.next;
    status.timetable_error = checked.error;
    step_.changes.dags.push_back(status);
  }
  return take_step();
}

void Core::take_next(Schedule& schedule) {
  schedule.next.reset();
  if (schedule.later.empty()) return;
  schedule.next = std::move(schedule.later.front());
  schedule.later.pop_front();
}

void Core::note_deadlines(const std::vector<DeadlineTimer>& deadline_timers) {
  for (const DeadlineTimer& timer : deadline_timers)
    next_deadline_ = std::min(timer.due_at, next_deadline_.value_or(Instant::max()));
}

/// One at a time: `next_deadline_` stays due until the history has none that is.
void Core::fire_deadline() {
  const std::optional<DeadlineTimer> timer = history_.earliest_deadline_timer();
  next_deadline_ = timer ? std::optional(timer->due_at) : std::nullopt;
  if (!timer || timer->due_at > now_) return;
  step_.changes.spent_deadline_timers.push_back(*timer);
  const Lateness late = judge_deadline(*timer, history_);
  Names task_ids;
  for (const TaskInstance& task : late.tasks) {
    task_ids.push_back(task.task_id);
    step_.notes.push_back({task, fmt::format("It has missed its sla of {}", describe(Duration(timer->subject))), true});
  }
  owe({.dag_id = timer->dag_id,
       .run_id = timer->run_id,
       .event = timer->event,
       .position = timer->event == CallbackEvent::Deadline ? static_cast<int>(timer->subject) : 0,
       .details = to_text({{"due_at", timer->due_at}, {"task_ids", task_ids}})},
      late.callbacks);
}

void Core::tell_listeners(const Run& run) {
  const std::string_view hook = hook_for(run.state);
  if (listens(options_.listeners, hook)) owe(listener_callback(run), {std::string(hook)});
}

void Core::tell_listeners(const ActiveRun& run, int index, CallbackEvent event) {
  const TaskNode& node = run.nodes[index];
  if (options_.listeners.empty() || node.task == nullptr) return;
  // Airflow runs an empty task only for its callbacks or outlets.
  if (node.task->native_kind == NativeKind::Empty && node.task->callbacks.on(event).empty() &&
      node.task->outlets.empty())
    return;
  tell_listeners(node.record, hook_for(node.record.state));
}

void Core::tell_listeners(const TaskInstance& task, std::string_view hook) {
  if (listens(options_.listeners, hook)) owe(listener_callback(task), {std::string(hook)});
}

}  // namespace etesian
