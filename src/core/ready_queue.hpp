#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/instant.hpp"

namespace etesian {

/// A task of a run that is in memory. A run gets a new serial each time it is loaded, so an old TaskRef finds nothing.
struct TaskRef {
  long long serial = 0;
  int index = 0;

  auto operator<=>(const TaskRef&) const = default;
};

/// A ready task's place in line. The least goes first.
struct Ticket {
  long long negated_priority = 0;
  Instant run_position;
  TaskRef ref;

  auto operator<=>(const Ticket&) const = default;
};

/// The room that a task needs under one limit: a pool, a DAG's `max_active_tasks`, and so on.
struct Claim {
  std::string limit_name;
  int units = 1;
  int limit = 0;
};
using Claims = std::vector<Claim>;

/// The line of ready tasks. One that doesn't fit is parked at the limit that stops it, so it holds up no other, and is
/// looked at again only when that limit has room.
class ReadyQueue {
 public:
  void offer(const Ticket& ticket) { candidates_.try_emplace(ticket); }
  [[nodiscard]] bool has_candidates() const { return !candidates_.empty(); }

  /// The best task that fits. `claims_of` gives nothing for a ticket that is out of date.
  [[nodiscard]] std::optional<TaskRef> admit(const std::function<std::optional<Claims>(TaskRef)>& claims_of);

  [[nodiscard]] bool has_room_for(const Claim& claim) const;
  void take(const Claims& claims);
  void release(const Claims& claims);
  /// Puts every parked task back in line, for when limits have changed.
  void reopen();

 private:
  struct Limit {
    int used = 0;
    int limit = 0;
    /// Each with the units that it needs.
    std::map<Ticket, int> parked;
  };

  bool park_if_blocked(const Ticket& ticket, const Claims& claims);
  void let_one_through(const std::string& name);

  /// Each with the limit that let it through, whose next is due once it has been looked at.
  std::map<Ticket, std::string> candidates_;
  std::unordered_map<std::string, Limit> limits_;
};

}  // namespace etesian
