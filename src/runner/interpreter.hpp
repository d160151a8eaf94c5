#pragma once

#include "runner/job.hpp"

namespace etesian {

class Interpreter;

/// A Python process that waits for a job. It exits when this is dropped.
struct PythonChild {
  std::unique_ptr<Channel> channel;
  std::shared_ptr<Output> output;
  /// 0 until it has said that it is ready.
  pid_t pid = 0;
  /// Set while the child is in use, since only its parent can tell how it exited.
  std::shared_ptr<Interpreter> parent;
  /// For messages. A C++ DAG program speaks the same protocol.
  std::string name = "the Python process";
};

/// A Python process that runs no job, but forks children for them (docs/protocol.md).
class Interpreter : public std::enable_shared_from_this<Interpreter> {
 public:
  /// Starts one that has imported no user code, or throws a Failure.
  [[nodiscard]] static std::shared_ptr<Interpreter> start(RunnerContext& context);
  /// Takes over a child that has done a `warm` job.
  Interpreter(RunnerContext& context, PythonChild process);

  [[nodiscard]] PythonChild take_child();
  /// Forks the next child ahead of need.
  void prepare_spare();

  [[nodiscard]] bool is_alive() const { return process_.channel->is_open(); }
  /// What it has printed, which says why it died.
  [[nodiscard]] std::string last_words() const;
  [[nodiscard]] bool is_warm() const { return exit_status_ == nullptr; }
  /// For a bare interpreter: whether it exited by itself, as when it cannot import our package, rather than was killed.
  [[nodiscard]] bool is_broken() const;

 private:
  PythonChild fork();

  RunnerContext& context_;
  PythonChild process_;
  PythonChild spare_;
  /// Null for a warm one. It is shared with the handler that learns of the exit, which can outlive this.
  std::shared_ptr<std::optional<int>> exit_status_;
};

}  // namespace etesian
