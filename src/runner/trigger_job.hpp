#pragma once

#include <deque>

#include "runner/job.hpp"

namespace etesian {

class Triggerer;

/// One run of a trigger. It shares its process with others, and starts afresh in another if that one is lost.
class TriggerJob final : public Job {
 public:
  TriggerJob(RunnerContext& context, std::string id, std::shared_ptr<Log> log, JobPayload payload);
  TriggerJob(const TriggerJob&) = delete;
  TriggerJob& operator=(const TriggerJob&) = delete;
  ~TriggerJob() override;

  void start_in(const std::shared_ptr<Triggerer>& process);
  void stop() override;
  void reply(const Json& message) override;
  void learn(const Secrets& secrets) override;
  /// A trigger can run again from its start, so unlike a task it does not outlive the engine.
  void lose_engine() override;

  void handle(Json& message);
  /// Its process has gone. Returns whether it needs another.
  [[nodiscard]] bool lose_process();
  void fail(const std::string& error);

 private:
  void ask_next();
  void refuse_requests();
  void end_after_grace();
  void end(JobResult result);

  JobPayload payload_;
  std::shared_ptr<Triggerer> process_;
  long long number_ = 0;
  /// Several of the trigger's threads can ask at once, but the engine takes a job's requests one at a time.
  std::deque<Json> requests_;
  /// The result, once the trigger has fired and while it cleans up.
  std::optional<JobResult> fired_;
  bool is_stopped_ = false, has_engine_ = true;
};

}  // namespace etesian
