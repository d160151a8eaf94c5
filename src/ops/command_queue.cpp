#include "ops/command_queue.hpp"

#include <thread>

#include "base/text.hpp"
#include "core/listeners.hpp"
#include "executor/executor.hpp"
#include "executor/timetables.hpp"
#include "ops/outcomes.hpp"
#include "ops/run_ids.hpp"
#include "ops/wiring.hpp"
#include "runner/journal.hpp"
#include "runner/subprocess_link.hpp"
#include "store/kept_secrets.hpp"
#include "store/listeners.hpp"
#include "store/queued_commands.hpp"
#include "store/sealed_deferrals.hpp"

namespace etesian {

std::vector<RunKey> runs_named_by(const Command& command, Store& store) {
  std::vector<RunKey> runs;
  if (const auto* clear = std::get_if<ClearTasks>(&command)) {
    for (const Selection& selection : clear->selections) runs.push_back(selection.run);
  }
  if (const auto* resume = std::get_if<ResumeRun>(&command)) runs.push_back(resume->run);
  if (const auto* marking = std::get_if<MarkTasks>(&command)) {
    for (const Mark& mark : marking->marks) runs.push_back(mark.selection.run);
  }
  if (const auto* mark = std::get_if<MarkRun>(&command)) runs.push_back(mark->run);
  if (const auto* retry = std::get_if<RetryCallback>(&command)) {
    if (const auto callback = store.callback(retry->id)) runs.push_back({callback->dag_id, callback->run_id});
  }
  return runs;
}

namespace {

/// The results that runners hold for a service that is down. They are stored before a command is decided, or it would
/// treat a task that has finished as still running.
Outcomes uncollected_results(Store& store, const Settings& settings) {
  Outcomes outcomes;
  if (service_holds_lock(store, settings) || store.open_attempts().empty()) return outcomes;
  load_time_zones(store);
  std::error_code ignored;
  for (const auto& runner : std::filesystem::directory_iterator(runner_root(store, settings), ignored)) {
    for (const auto& [id, result] : Journal::read(runner.path(), settings).attempts) {
      // A sensor that has only begun to wait is left to the service.
      if (!result || result->wait) continue;
      PassedOnSecrets(store).keep(result->secrets);
      seal_deferral(store.vault(), outcomes[id] = read_outcome(*result));
    }
  }
  return outcomes;
}

/// With no service, the write lock makes us the writer: one that starts now reads nothing until we have committed.
void answer_queued_if_unattended(Store& store, const Settings& settings, const Outcomes& results,
                                 const RunIdRule& run_ids) {
  if (service_holds_lock(store, settings)) return;
  store_outcomes(results, store, settings);
  answer_queued(store, [&](const Command& command) { return carry_out(command, store, clock_now(), run_ids).answer; });
}

}  // namespace

Decision carry_out(const Command& command, Store& store, Instant now, const RunIdRule& run_ids) {
  Decision decision;
  const std::optional<Diagnostic> refusal = undo_if_refused(store, [&] {
    // Someone who clears or resumes a test run wants the scheduler to go on with it.
    for (const RunKey& run : runs_named_by(command, store)) store.adopt_test_run(run);
    decision = decide(command, store, now, run_ids);
    tell_of_marks(command, listened_hooks(store), random_id(), now, decision.changes);
    store.apply(decision.changes);
  });
  if (refusal) return {.answer = {.refusal = refusal, .code = "refused"}};
  return decision;
}

void answer_queued(Store& store, const std::function<std::optional<Answer>(const Command&)>& carry) {
  for (const QueuedCommand& queued : unanswered_commands(store)) {
    std::optional<Command> command;
    std::optional<Answer> answer;
    try {
      command = decode_command(queued.request);
    } catch (const Failure& failure) {
      answer = Answer{.refusal = failure.diagnostic(), .code = "refused"};
    }
    if (command) answer = carry(*command);
    if (answer) put_answer(store, queued.id, *answer);
  }
}

SubmitCommand command_poster(Store& store, const Settings& settings) {
  return [&](const Command& command, const auto& then) { then(post_command(command, store, settings)); };
}

Answer post_command(const Command& command, Store& store, const Settings& settings) {
  if (needs_timetable(command, store)) {
    Wiring wiring(settings, store);
    const auto ready = wiring.helpers.wait_for<Result<Command>>(
        [&](auto then) { consult_timetable(wiring.helpers, store, command, then); });
    if (!ready) return {.refusal = ready.error(), .code = "refused"};
    return post_command(*ready, store, settings);
  }
  const std::string id = random_id();
  const Descriptor waiting = tell_runner_of_wait(settings);
  const RunIdRule run_ids = run_id_rule(settings);
  Store real = store.without_tests();
  for (bool is_posted = false;; is_posted = true) {
    const Outcomes results = uncollected_results(real, settings);
    Transaction transaction(store);
    if (!is_posted) {
      // Answers whose senders died are nobody's.
      delete_answered_commands(store, clock_now() - std::chrono::days(1));
      queue_command(store, id, clock_now(), command);
    }
    answer_queued_if_unattended(real, settings, results, run_ids);
    std::optional<Answer> answer = find_answer(store, id);
    if (answer) delete_command(store, id);
    transaction.commit();
    if (answer) return std::move(*answer);

    wake_service(store, settings, WakeReason::Queued);
    const auto give_up = std::chrono::steady_clock::now() + std::chrono::minutes(1);
    while (!find_answer(store, id) && service_holds_lock(store, settings)) {
      if (std::chrono::steady_clock::now() > give_up) {
        throw Failure("the scheduler has not answered for a minute; the command is stored, and it will carry it out",
                      "look at the scheduler's output");
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
}

}  // namespace etesian
