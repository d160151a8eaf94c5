#include "runner/time_limit.hpp"

#include <algorithm>

namespace etesian {

void TimeLimit::Waits::add_up() {
  const Clock::time_point now = Clock::now();
  if (open.empty() || now - *open.begin() <= usual) return;
  lost += std::chrono::floor<Duration>(now - std::max(*open.begin(), added_until));
  added_until = now;
}

Subscription TimeLimit::begin_wait() {
  return {waits_.get(), [waits = waits_, wait = waits_->open.insert(Clock::now())](void*) {
            waits->add_up();
            waits->open.erase(wait);
          }};
}

Duration TimeLimit::lost() {
  waits_->add_up();
  return waits_->lost;
}

void TimeLimit::start(Duration limit, const EventLoop::Handler& on_expiry) {
  waits_->lost = {};
  waits_->added_until = Clock::now();
  check_after(limit, {}, on_expiry);
}

void TimeLimit::check_after(Duration time, Duration given_back, const EventLoop::Handler& on_expiry) {
  timer_ = loop_.after(time, [this, given_back, on_expiry] {
    const Duration all = lost();
    if (all == given_back) return on_expiry();
    check_after(std::max<Duration>(all - given_back, std::chrono::milliseconds(50)), all, on_expiry);
  });
}

}  // namespace etesian
