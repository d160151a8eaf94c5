#pragma once

#include "scheduler/leadership.hpp"
#include "scheduler/scheduler.hpp"

namespace etesian {

/// The scheduler of a home, with all that runs beside it.
class Service {
 public:
  /// Throws a Failure if another has the home, unless the database is a server's: then it stands by.
  explicit Service(const Settings& settings);

  /// Returns on SIGTERM or SIGINT. Tasks that are running carry on, and the next start collects their results.
  /// But if our exit would kill them, as in a container, `stops_tasks` has them stopped and their results stored first.
  void run(bool stops_tasks);

 private:
  std::array<Subscription, 2> stop_signals(EventLoop& loop);
  bool pause_unless_stopped(Duration pause);
  void lead(bool stops_tasks);
  void stop_tasks(EventLoop& loop, Runners& runners, Scheduler& scheduler);

  const Settings& settings_;
  Store store_;
  Leadership leadership_;
  bool is_stopping_ = false;
  EventLoop standby_loop_;
  std::array<Subscription, 2> standby_signals_;
};

}  // namespace etesian
