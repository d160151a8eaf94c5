#pragma once

#include "config/settings.hpp"
#include "dag/dag.hpp"
#include "process/event_loop.hpp"

namespace etesian {

/// All that a worker needs to claim an attempt from the API server.
struct WorkItem {
  std::string attempt_id, token, queue;
  /// The one to ask first, in place of the queue.
  std::optional<std::string> worker;
};
BOOST_DESCRIBE_STRUCT(WorkItem, (), (attempt_id, token, queue, worker))

/// Gets work items to workers. This is all that a new kind of worker needs. It may lose one or deliver it twice:
/// the claim decides who runs an attempt, and the lease whether they still do.
class Dispatcher {
 public:
  virtual ~Dispatcher() = default;

  virtual void send(const WorkItem& item) = 0;
  /// Sends again those that can no longer be waiting in their queues.
  virtual void remind(const std::vector<WorkItem>& unclaimed) = 0;
  /// Finds out which queues have workers. There may be no answer.
  virtual void survey(std::function<void(const Names& queues)> done) = 0;
};

}  // namespace etesian
