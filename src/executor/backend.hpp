#pragma once

#include "core/step.hpp"
#include "runner/runners.hpp"

namespace etesian {

/// `Running` includes one that still waits for room or for a worker. `Ended` lasts until it is acknowledged.
enum class AttemptStatus { Unknown, Running, Ended };

/// A place where jobs run. An attempt is committed before `start`, and its result before `acknowledge`. In between, the
/// backend must be able to find it again for a new scheduler, and must never run it twice.
class ExecutorBackend {
 public:
  virtual ~ExecutorBackend() = default;

  [[nodiscard]] virtual bool accepts(const Launch& launch) const = 0;
  /// Whether its jobs run on other machines, whose environment and files may differ from ours.
  [[nodiscard]] virtual bool is_remote() const = 0;
  /// `on_result` is called once, and never from in here. After a StoreFailure the attempt is launched again later.
  virtual void start(const Launch& launch, JobSpec spec, JobHandlers handlers) = 0;
  /// The attempt still gives a result, once it has stopped.
  virtual void stop(const std::string& attempt_id) = 0;
  [[nodiscard]] virtual AttemptStatus status(const std::string& attempt_id) = 0;
  /// Called when a scheduler starts, with the attempts that the store has as open. It takes its own out of `open`.
  virtual void recover(std::map<std::string, JobHandlers>& open) = 0;
  /// Another process has said that it has stored a result.
  virtual void poll() {}
  /// Deletes the backend's own rows, in the transaction that stores the result. That may be rolled back and repeated.
  virtual void forget(const std::string& /*attempt_id*/) {}
  virtual void acknowledge(const std::string& attempt_id) = 0;
};

}  // namespace etesian
