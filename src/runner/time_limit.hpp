#pragma once

#include <set>

#include "process/event_loop.hpp"

namespace etesian {

/// A timer that does not count the time that a job spends waiting for etesian's answers.
class TimeLimit {
 public:
  /// A wait that is no longer than `usual_wait` does count.
  TimeLimit(EventLoop& loop, Duration usual_wait) : loop_(loop), waits_(std::make_shared<Waits>(Waits{usual_wait})) {}

  void start(Duration limit, const EventLoop::Handler& on_expiry);
  void cancel() { timer_.reset(); }
  [[nodiscard]] bool is_started() const { return timer_ != nullptr; }
  /// Begins a wait, which ends when this is dropped. Waits may overlap.
  [[nodiscard]] Subscription begin_wait();
  /// The time since `start` that has not counted.
  [[nodiscard]] Duration lost();

 private:
  using Clock = std::chrono::steady_clock;
  struct Waits {
    Duration usual, lost{};
    /// The start times of the waits that are still going on.
    std::multiset<Clock::time_point> open;
    Clock::time_point added_until;

    void add_up();
  };

  void check_after(Duration time, Duration given_back, const EventLoop::Handler& on_expiry);

  EventLoop& loop_;
  /// Shared, since a wait can outlive its job.
  std::shared_ptr<Waits> waits_;
  Subscription timer_;
};

}  // namespace etesian
