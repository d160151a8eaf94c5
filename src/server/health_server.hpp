#pragma once

#include "scheduler/service.hpp"

namespace etesian {

/// Serves `/api/v2/monitor/health` from a thread of its own, so that a stuck scheduler is reported as such.
class HealthServer {
 public:
  /// Listens on `[api] host` and `port`, or throws a Failure.
  HealthServer(const Settings& settings, const Pulse& pulse);
  HealthServer(const HealthServer&) = delete;
  HealthServer& operator=(const HealthServer&) = delete;
  ~HealthServer();

  [[nodiscard]] std::string url() const;

 private:
  struct Listener;
  std::unique_ptr<Listener> listener_;
};

}  // namespace etesian
