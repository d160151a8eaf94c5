#include "scheduler/task_test.hpp"

#include "base/text.hpp"
#include "core/deferral.hpp"
#include "core/rules.hpp"
#include "core/run_records.hpp"
#include "core/waiting.hpp"
#include "executor/file_probe.hpp"

namespace etesian {
namespace {

struct TaskTestDriver {
  Outcome perform(Launch& launch, std::string_view id_suffix = {}, std::optional<Instant> until = {}) {
    launch.attempt_id = random_id().append(id_suffix);
    Inputs::Memo memo;
    executor.launch(launch, memo);
    bool is_late = false;
    const Subscription timer = until ? loop.after(*until - clock_now(), [&] { is_late = true; }) : nullptr;
    loop.run_until([&] { return ended || is_interrupted || is_late; });
    if (!ended) executor.stop(launch.attempt_id);
    loop.run_until([&] { return ended.has_value(); });
    return std::exchange(ended, std::nullopt).value();
  }

  /// No scheduler will come back to a sensor, so it is seen through here.
  Outcome perform_to_the_end(Launch& launch) {
    TaskInstance& task = launch.task.value();
    for (;;) {
      Outcome outcome = perform(launch);
      task.resume.reset();
      if (outcome.outcome == Ending::Reschedule && pause_until(outcome.reschedule_at.value_or(clock_now()))) {
        ++task.reschedules;
        continue;
      }
      if (!outcome.wait) return outcome;
      Condition condition = *outcome.wait;
      executor.note({task, "Waiting for " + describe(condition)});
      outcome = condition.kind == Awaited::Trigger ? run_trigger(launch, condition) : wait_for(launch, condition);
      if (is_interrupted) return {Ending::Failed, "the task was stopped"};
      if (!task.resume) return outcome;
    }
  }

  /// These two set the task's `resume` if it is to go on.
  Outcome run_trigger(Launch& launch, Condition& condition) {
    TaskInstance& task = launch.task.value();
    set_deadline(condition, *launch.dag, task, clock_now());
    task.wait = to_text(condition);
    Outcome outcome = perform(launch, trigger_suffix, condition.at);
    task.wait.reset();
    std::optional<Json> next = resumption_after(condition, outcome);
    if (outcome.outcome == Ending::Interrupted && condition.at && *condition.at <= clock_now())
      next = resumption_at_timeout(condition, *launch.dag);
    if (next) task.resume = to_text(*next);
    return ending_by_trigger(std::move(outcome));
  }

  Outcome wait_for(Launch& launch, const Condition& condition) {
    TaskInstance& task = launch.task.value();
    for (;;) {
      const bool has_file = condition.kind == Awaited::File && file_exists(condition.pattern, condition.recursive);
      const Poke poke = examine(condition, launch.dag->dialect, task.start_date.value(),
                                launch.dag->require(task.task_id).timeout, store, has_file, clock_now());
      if (poke.outcome && poke.outcome->outcome == Ending::Success && condition.deferral)
        task.resume = to_text(resumption(condition, {{"event", condition.deferral->event}}));
      if (poke.outcome) return *poke.outcome;
      const Instant soon = poke.topics.empty() ? Instant::max() : clock_now() + std::chrono::milliseconds(250);
      if (!pause_until(std::min(soon, poke.look_again.value_or(soon)))) return {Ending::Failed, "the task was stopped"};
    }
  }

  bool pause_until(Instant when) {
    bool is_time = false;
    const Subscription timer = loop.after(when - clock_now(), [&] { is_time = true; });
    loop.run_until([&] { return is_time || is_interrupted; });
    return !is_interrupted;
  }

  EventLoop& loop;
  Store& store;
  Executor& executor;
  const bool& is_interrupted;
  /// What the executor has just reported.
  std::optional<Outcome> ended;
};

}  // namespace

TaskInstance run_task_test(EventLoop& loop, Store& store, Executor& executor, Launch launch, bool is_dry,
                           const bool& is_interrupted) {
  TaskTestDriver driver{loop, store, executor, is_interrupted};
  executor.on_ended = [&](const std::string&, Outcome outcome) { driver.ended = std::move(outcome); };
  TaskInstance& task = launch.task.value();
  const Outcome outcome = driver.perform_to_the_end(launch);

  // A test that was interrupted is over, and is not tried again.
  const auto [state, event] =
      judge_try(task, outcome.outcome, outcome.outcome == Ending::Failed && policy_allows_retry(outcome));
  conclude(task, state, outcome.error, clock_now());
  const Names& callbacks = launch.dag->require(task.task_id).callbacks.on(event);
  for (int position = 0; position < std::ssize(callbacks) && !is_dry && !is_interrupted; ++position) {
    launch.callback = Callback{.task_id = task.task_id, .event = event, .position = position};
    driver.perform(launch);
  }
  return task;
}

}  // namespace etesian
