#pragma once

#include <memory>

#include "config/settings.hpp"
#include "loader/requests.hpp"
#include "process/channel.hpp"
#include "protocol/methods.hpp"

namespace etesian {

/// How a task's subprocess on a worker makes requests of the task protocol. The worker passes them to the API server.
class WorkerLink {
 public:
  /// For settings of which `is_on_worker` holds.
  explicit WorkerLink(const Settings& settings) : settings_(settings) {}

  /// It waits for as long as the API server takes to come back.
  [[nodiscard]] Reply answer(Json request);
  /// The answer's value. An error is thrown as a Failure.
  Json ask(const request::Any& asked) { return answer(request::to_message(asked)).value(); }

 private:
  const Settings& settings_;
  Store nothing_stored_{":memory:", Sees::RealRuns};
  Requests own_{settings_, nothing_stored_};
  EventLoop loop_;
  std::unique_ptr<Channel> worker_;
};

/// Whether the reply to a request for a Variable or a Connection leaves nowhere else to look.
[[nodiscard]] bool settles_lookup(const Reply& reply);

}  // namespace etesian
