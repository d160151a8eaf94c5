#pragma once

#include <functional>
#include <map>

#include "core/verdict.hpp"

namespace etesian {

/// A ready task's place in the queue. The least goes first.
struct Ticket {
  long long negated_priority = 0;
  Instant run_position;
  TaskRef ref;

  auto operator<=>(const Ticket&) const = default;
};

/// The tasks that are ready to start. One that doesn't fit is parked at the limit that stops it, so it holds up no
/// other, and is looked at again only when that limit has room.
class ReadyQueue {
 public:
  void offer(const Ticket& ticket) { candidates_.try_emplace(ticket); }
  [[nodiscard]] bool has_candidates() const { return !candidates_.empty(); }

  /// The best task that fits. `demands_of` gives nothing for a ticket that is out of date.
  [[nodiscard]] std::optional<TaskRef> admit(const std::function<std::optional<Demands>(TaskRef)>& demands_of);
  /// The first that there is no room for, or null.
  [[nodiscard]] const Demand* first_unmet(const Demands& demands) const;

  void take(const Demands& demands);
  void release(const Demands& demands);
  /// Makes every parked task a candidate again, for when capacities have changed.
  void reopen();

 private:
  struct Usage {
    int used = 0;
    int capacity = 0;
    /// Each with the units that it needs.
    std::map<Ticket, int> parked;
  };

  void let_one_through(const Limit& limit);

  /// The tasks to consider, each with the limit that unparked it, if any. Taking one unparks that limit's next task.
  std::map<Ticket, Limit> candidates_;
  std::map<Limit, Usage> limits_;
};

}  // namespace etesian
