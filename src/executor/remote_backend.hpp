#pragma once

#include "executor/backend.hpp"
#include "executor/dispatcher.hpp"
#include "loader/dag_source.hpp"
#include "loader/inputs.hpp"
#include "process/file_digests.hpp"
#include "store/remote_attempts.hpp"

namespace etesian {

/// The scheduler's side of the attempts that workers run. It keeps nothing that a successor would need.
class RemoteBackend final : public ExecutorBackend {
 public:
  /// Unless it `takes_tasks`, it starts nothing new, and only follows the attempts that it recovers to their end.
  RemoteBackend(EventLoop& loop, const Settings& settings, Store& store, DagSource& source, Inputs& inputs,
                std::unique_ptr<Dispatcher> dispatcher, bool takes_tasks);

  [[nodiscard]] bool accepts(const Launch& launch) const override;
  [[nodiscard]] bool is_remote() const override { return true; }
  void start(const Launch& launch, JobSpec spec, JobHandlers handlers) override;
  void stop(const std::string& attempt_id) override;
  [[nodiscard]] AttemptStatus status(const std::string& attempt_id) override;
  void recover(std::map<std::string, JobHandlers>& open) override;
  /// Looks for results, for leases that have run out, and for work items that nobody has answered.
  void poll() override;
  void forget(const std::string& attempt_id) override { forget_remote_attempt(store_, attempt_id); }
  void acknowledge(const std::string& attempt_id) override { known_.erase(attempt_id); }

 private:
  using Clock = std::chrono::steady_clock;
  struct Known {
    WorkItem item;
    std::string line;
    /// The lease in its assignment, which an earlier scheduler with other settings may have made.
    Duration lease;
    std::function<void(JobResult)> on_result;
    long long beats = 0;
    /// When it was last sent, or last heard of once it is claimed.
    Clock::time_point since = Clock::now(), reminded = since;
    bool is_delivered = false;
    /// A worker has given it back, and it has not been sent since.
    bool is_returned = false;
  };

  void look_at(const RemoteAttempt& attempt, Known& known, std::vector<WorkItem>& overdue);
  /// Offers an attempt again if the worker lacked a file that the scheduler still has.
  [[nodiscard]] bool waits_for_file(const RemoteAttempt& attempt, const JobResult& result);

  EventLoop& loop_;
  const Settings& settings_;
  Store& store_;
  DagSource& source_;
  Inputs& inputs_;
  std::unique_ptr<Dispatcher> dispatcher_;
  bool takes_tasks_;
  Duration lease_ = std::chrono::seconds(settings_.integer("etesian", "worker_lease"));
  std::unordered_map<std::string, Known> known_;
  /// By JobSpec::line, the worker on which a try has just ended and left a process waiting for its callbacks.
  std::unordered_map<std::string, std::string> stayed_on_;
  FileDigests digests_;
  /// When the log last told of each reason for which a worker gave an attempt back.
  std::map<std::string, Clock::time_point> obstacles_;
  Subscription timer_ = loop_.every(std::chrono::seconds(1), [this] { poll(); });
};

}  // namespace etesian
