#pragma once

#include "core/agenda.hpp"
#include "core/callback_queue.hpp"
#include "core/deferral.hpp"
#include "core/history.hpp"
#include "core/ready_queue.hpp"
#include "core/step.hpp"

namespace etesian {

/// What all the runs and schedules of one core share.
struct CoreContext {
  History& history;
  const CoreOptions options;
  /// The time of the event that is being handled, and what has been decided for it so far.
  Instant now;
  Step step;
  /// Tasks that have changed. Each joins the step at its end, once, however often it changes.
  std::vector<TaskRef> unsaved;

  Agenda agenda;
  Timers timers{agenda};
  Subscriptions subscriptions{agenda};
  ReadyQueue ready;
  CallbackQueue callbacks;
  std::unordered_map<std::string, Pool> pools;
  /// Open attempts by id. Those of triggers are apart, since they don't count towards `parallelism`.
  std::unordered_map<std::string, TaskRef> attempts, triggers;
  long long last_id = 0;

  auto& attempts_like(const std::string& attempt_id) { return is_trigger(attempt_id) ? triggers : attempts; }
  [[nodiscard]] bool has_room_to_launch() const { return std::ssize(attempts) < options.parallelism; }
  [[nodiscard]] std::string new_id() { return fmt::format("{}-{}", options.nonce, ++last_id); }
  /// Stores a run whose state has changed.
  void save(const Run& run);
  /// Queues a copy of the callback under each name.
  void owe(Callback callback, const Names& names);
  void tell_listeners(const Run& run);
  void tell_listeners(const TaskInstance& task, std::string_view hook);
};

}  // namespace etesian
