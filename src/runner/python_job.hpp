#pragma once

#include "runner/interpreter.hpp"

namespace etesian {

/// One job of docs/protocol.md, from sending it to its `done`.
class PythonJob final : public Job {
 public:
  /// `limit` is for the whole job. A task's `execution_timeout` is announced by the child instead.
  PythonJob(RunnerContext& context, std::string id, std::shared_ptr<Log> log, JobPayload payload,
            std::optional<Duration> limit);

  /// Does nothing if the job was stopped meanwhile.
  void start(PythonChild child);
  void stop() override;
  void reply(const Json& message) override;

  /// After the result: the child, if it stays for more. Otherwise it has no channel.
  [[nodiscard]] PythonChild release_child() { return std::exchange(child_, {}); }

 private:
  void send_job();
  void handle(Json& message);
  void handle_done(JobResult result);
  void handle_stopping(const Json& message);
  void handle_exit(int status);
  void handle_close();
  void handle_lost_child();
  void limit_task(Duration timeout, Duration time_left);
  void limit_import(Duration time_left);
  void cancel_request();
  void interrupt(int signal, const std::string& why);

  JobPayload payload_;
  /// That of the last request.
  Json ticket_;
  std::optional<Duration> limit_;
  PythonChild child_;
  std::string interruption_;
  /// Its processes have been given time to clean up, so they keep it if the first one dies.
  bool has_grace_ = false;
  /// Set while the child imports the DAG's file. Time spent waiting for the engine's answers doesn't count.
  Subscription import_limit_;
  std::chrono::steady_clock::time_point asked_at_;
  Duration waited_for_answers_{};
  /// The part of that which went on late answers, and so doesn't count towards `execution_timeout`.
  Duration held_up_{};
};

}  // namespace etesian
