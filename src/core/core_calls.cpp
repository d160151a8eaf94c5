#include "core/alarms.hpp"
#include "core/core.hpp"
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

Step Core::timetable_answered(const TimetableQuestion& question, const Foresight& answer, Instant now) {
  now_ = now;
  const auto found = schedules_.find(question.dag->dag_id);
  if (found == schedules_.end() || found->second.question != question.id) return take_step();
  Schedule& schedule = found->second;
  schedule.question.reset();
  schedule.next_is_known = true;
  schedule.ask_again = now + options_.timetable_refresh;
  dags_to_review_.insert(found->first);

  Foresight checked = answer;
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

void Core::note_alarms(const std::vector<Alarm>& alarms) {
  for (const Alarm& alarm : alarms) next_alarm_ = std::min(alarm.due_at, next_alarm_.value_or(Instant::max()));
}

/// One at a time: `next_alarm_` stays due until the history has none that is.
void Core::ring_alarm() {
  const std::optional<Alarm> alarm = history_.earliest_alarm();
  next_alarm_ = alarm ? std::optional(alarm->due_at) : std::nullopt;
  if (!alarm || alarm->due_at > now_) return;
  step_.changes.spent_alarms.push_back(*alarm);
  const Lateness late = judge_alarm(*alarm, history_);
  Names task_ids;
  for (const TaskInstance& task : late.tasks) {
    task_ids.push_back(task.task_id);
    step_.notes.push_back({task, fmt::format("It has missed its sla of {}", describe(Duration(alarm->subject))), true});
  }
  owe({.dag_id = alarm->dag_id,
       .run_id = alarm->run_id,
       .event = alarm->event,
       .position = alarm->event == CallbackEvent::Deadline ? static_cast<int>(alarm->subject) : 0,
       .details = to_text({{"due_at", alarm->due_at}, {"task_ids", task_ids}})},
      late.callbacks);
}

void Core::tell_listeners(const Run& run) {
  const std::string_view hook = hook_for(run.state);
  if (listens(options_.listeners, hook)) owe(listener_call(run), {std::string(hook)});
}

void Core::tell_listeners(const ActiveRun& run, int index, CallbackEvent event) {
  const Slot& slot = run.slots[index];
  if (options_.listeners.empty() || slot.task == nullptr) return;
  // Airflow runs an empty task only for its callbacks or outlets.
  if (slot.task->native_kind == NativeKind::Empty && slot.task->callbacks.on(event).empty() &&
      slot.task->outlets.empty())
    return;
  tell_listeners(slot.record, hook_for(slot.record.state));
}

void Core::tell_listeners(const TaskInstance& task, std::string_view hook) {
  if (listens(options_.listeners, hook)) owe(listener_call(task), {std::string(hook)});
}

}  // namespace etesian
