#pragma once

#include <list>

#include "runner/trigger_job.hpp"

namespace etesian {

/// A Python process that runs triggers on one asyncio loop (docs/protocol.md). Dropping it kills it.
class Triggerer {
 public:
  /// Told of the triggers that it had when it died, and of the one to blame, if any.
  using LossHandler =
      std::function<void(const std::vector<TriggerJob*>& jobs, const TriggerJob* culprit, const std::string& why)>;

  /// Starts the process, or throws a Failure.
  Triggerer(RunnerContext& context, LossHandler on_loss);
  Triggerer(const Triggerer&) = delete;
  Triggerer& operator=(const Triggerer&) = delete;
  ~Triggerer();

  /// Returns the trigger's number in this process.
  long long add(TriggerJob& trigger, Json job);
  void remove(long long number);
  /// `is_unwanted` if the trigger will not run again, here or elsewhere.
  void cancel(long long number, bool is_unwanted);
  void answer(const Json& request, Json message);
  void refuse(const Json& request);

  /// Call it every second. It kills the process if one trigger has held up others for too long.
  void look_for_block();
  /// The trigger that has run without reaching an `await` since the last `look_for_block`, or null.
  [[nodiscard]] TriggerJob* blocker() const;
  void kill(std::string why, bool blames = false);

  [[nodiscard]] bool takes_work() const { return why_killed_.empty() && !has_exited_; }
  [[nodiscard]] bool is_idle_for(Duration time) const;

  /// A hook may keep a secret as long as the process lives, so none is forgotten. Each trigger's log has a masker too.
  void learn(const Secrets& secrets) { output_->log->masker.add(secrets); }
  /// So that tokens that keep changing don't pile up, a process that has met very many gets no more triggers.
  [[nodiscard]] bool is_worn_out() const {
    return numbers_ >= 1000 && output_->log->masker.own().all().size() >= 20'000;
  }
  [[nodiscard]] std::string mask(std::string_view text) const { return output_->log->masker.mask(text); }

 private:
  /// In shared memory. `steps` goes up as a trigger resumes and as it awaits, so it is odd while trigger `number` runs.
  struct Progress {
    long long steps = 0, number = 0;
  };

  [[nodiscard]] Progress progress() const;
  [[nodiscard]] TriggerJob* find(long long number) const;
  void handle(Json& message);
  void handle_exit(int status);

  RunnerContext& context_;
  LossHandler on_loss_;
  std::string mark_;
  Family family_;
  Descriptor memory_;
  pid_t pid_ = 0;
  std::unique_ptr<Channel> channel_;
  std::shared_ptr<Output> output_;
  std::map<long long, TriggerJob*> jobs_;
  long long numbers_ = 0, steps_seen_ = 0, last_warned_ = 0;
  int seconds_blocked_ = 0;
  std::chrono::steady_clock::time_point last_used_ = std::chrono::steady_clock::now();
  std::string why_killed_;
  bool blames_ = false, is_ready_ = false, has_exited_ = false;
};

/// Puts every trigger in one process, which starts on demand and ends when idle. A trigger that crashes or blocks that
/// process moves to one of its own, and fails if it crashes there.
class Triggerers {
 public:
  explicit Triggerers(RunnerContext& context) : context_(context) {}

  void serve(TriggerJob& job, bool alone = false);
  void clear();

 private:
  std::shared_ptr<Triggerer> start(bool alone);
  void tend();

  RunnerContext& context_;
  std::list<std::shared_ptr<Triggerer>> all_;
  std::weak_ptr<Triggerer> shared_;
  Subscription tending_;
};

}  // namespace etesian
