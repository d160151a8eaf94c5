#pragma once

#include "runner/interpreter.hpp"

namespace etesian {

/// One job of docs/protocol.md, from sending it to its `done`.
class PythonJob final : public Job {
 public:
  /// `limit` is for the whole job. A task's `execution_timeout` is separate: the child sends it in a message.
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
  void limit_import();
  void limit_task(std::optional<Duration> timeout);
  void limit_program(Duration timeout, Ending outcome);
  void cancel_request();
  void interrupt(int signal, const std::string& why);

  JobPayload payload_;
  /// The last request's ticket, by which the process that asked knows its answer.
  Json ticket_;
  std::optional<Duration> limit_;
  PythonChild child_;
  std::string interruption_;
  /// Its processes have been given time to clean up, so they keep it if the first one dies.
  bool has_grace_ = false;
  TimeLimit import_limit_{context_.loop, Duration::zero()};
  /// While a request is unanswered: the waits that it has begun in `import_limit_` and `task_limit_`.
  std::array<Subscription, 2> waits_;
};

}  // namespace etesian
