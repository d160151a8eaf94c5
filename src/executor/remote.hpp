#pragma once

#include "core/core.hpp"
#include "executor/dispatcher.hpp"
#include "loader/toolkit.hpp"
#include "process/file_digests.hpp"
#include "store/remote_attempts.hpp"

namespace etesian {

/// The scheduler's side of the attempts that workers run. It keeps nothing that a successor would need.
class Remote {
 public:
  using OnResult = std::function<void(JobResult result)>;

  explicit Remote(Toolkit& toolkit);

  /// Throws a StoreFailure if the attempt could not be offered.
  void start(const Launch& launch, JobSpec spec, const std::string& queue, OnResult on_result);
  /// Takes up those among `open` that are offered to workers, and leaves the others in it.
  void recover(std::map<std::string, JobHandlers>& open);
  /// Both do nothing for another attempt. Call `forget` in the transaction that stores the result.
  void stop(const std::string& attempt_id);
  void forget(const std::string& attempt_id);
  void acknowledge(const std::string& attempt_id) { known_.erase(attempt_id); }
  /// Looks for results, for leases that have run out, and for work items that nobody has answered.
  void review();

 private:
  using Clock = std::chrono::steady_clock;
  struct Known {
    WorkItem item;
    std::string line;
    /// As its worker was told, which may have been by a scheduler with other settings.
    Duration lease;
    OnResult on_result;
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
  Dispatcher& dispatcher();

  Toolkit& kit_;
  Duration lease_;
  std::unique_ptr<Dispatcher> dispatcher_;
  std::unordered_map<std::string, Known> known_;
  /// Where each try that has just ended left a process for its callbacks.
  std::unordered_map<std::string, std::string> stayed_on_;
  FileDigests digests_;
  /// When the log last told of each reason for which a worker gave an attempt back.
  std::map<std::string, Clock::time_point> obstacles_;
  Subscription timer_;
};

}  // namespace etesian
