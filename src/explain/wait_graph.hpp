#pragma once

#include "explain/reasons.hpp"

namespace etesian {

/// All that something waits for, however indirectly, and the one way through it that is worth telling.
class WaitGraph {
 public:
  struct Node {
    Awaitable thing;
    Reason reason;
    std::vector<size_t> on, waiters;
    /// Set if time alone will move it on. Those that it relies on have a lower rank.
    std::optional<size_t> rank;
  };

  struct Trail {
    std::vector<const Node*> nodes;
    /// The earlier node that the last one waits for, in a deadlock.
    const Node* closes_on = nullptr;
  };

  WaitGraph(Reasons& reasons, const Awaitable& start);

  /// The path from the start to something that is stuck, if it relies on any such thing; else to what is going on now.
  [[nodiscard]] Trail trail() const;

 private:
  void rank_moving();

  std::deque<Node> nodes_;
};

}  // namespace etesian
