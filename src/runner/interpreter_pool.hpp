#pragma once

#include "runner/python_job.hpp"

namespace etesian {

/// The interpreters that jobs are forked from: the bare one, which has imported no user code, and a warm one for each
/// DAG file in recent use, which has imported that file. Each is started on demand and ends when idle.
class InterpreterPool {
 public:
  using Launcher = std::function<std::weak_ptr<PythonJob>(const JobPayload& warm_job)>;

  /// `launch` starts a `warm` job, whose result must be handed to `warmed`.
  InterpreterPool(RunnerContext& context, Launcher launch) : context_(context), launch_(std::move(launch)) {}

  /// Gives the job a child of the bare interpreter, or with `warm` of one that has imported its file.
  /// `linger` is how long that interpreter is kept for more.
  void serve(const std::shared_ptr<PythonJob>& job, const std::optional<WarmInterpreter>& warm, Duration linger);
  /// False if this was not a `warm` job.
  bool warmed(Job& job);
  void clear() { entries_.clear(); }

 private:
  struct Entry {
    /// Null while it warms up, and if that failed.
    std::shared_ptr<Interpreter> interpreter;
    std::weak_ptr<PythonJob> warming;
    std::vector<std::weak_ptr<PythonJob>> waiting;
    std::chrono::steady_clock::time_point kept_until;
    Subscription expiry;
  };

  Entry& keep(const std::string& key, Duration linger);
  void hand_over(PythonJob& job, std::shared_ptr<Interpreter> interpreter);

  RunnerContext& context_;
  Launcher launch_;
  /// The bare interpreter has the key "".
  std::map<std::string, Entry> entries_;
};

}  // namespace etesian
