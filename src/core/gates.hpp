#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/instant.hpp"

namespace etesian {

/// A task of a run that is in memory. A run gets a new serial each time it is loaded, so an old Seat finds nothing.
struct Seat {
  long long serial = 0;
  int index = 0;

  auto operator<=>(const Seat&) const = default;
};

/// A ready task's place in line. The least goes first.
struct Ticket {
  long long negated_priority = 0;
  Instant run_position;
  Seat seat;

  auto operator<=>(const Ticket&) const = default;
};

/// The room that a task needs under one limit: a pool, a DAG's `max_active_tasks`, and so on.
struct Claim {
  std::string gate;
  int units = 1;
  int limit = 0;
};
using Claims = std::vector<Claim>;

/// The line of ready tasks. One that doesn't fit is parked at the gate that stops it, so it holds up no other, and is
/// looked at again only when that gate has room.
class Gates {
 public:
  void offer(const Ticket& ticket) { candidates_.try_emplace(ticket); }
  [[nodiscard]] bool has_candidates() const { return !candidates_.empty(); }

  /// The best task that fits. `claims_of` gives nothing for a ticket that is out of date.
  [[nodiscard]] std::optional<Seat> admit(const std::function<std::optional<Claims>(Seat)>& claims_of);

  [[nodiscard]] bool has_room_for(const Claim& claim) const;
  void take(const Claims& claims);
  void release(const Claims& claims);
  /// Puts every parked task back in line, for when limits have changed.
  void reopen();

 private:
  struct Gate {
    int used = 0;
    int limit = 0;
    /// Each with the units that it needs.
    std::map<Ticket, int> parked;
  };

  bool park_if_blocked(const Ticket& ticket, const Claims& claims);
  void let_one_through(const std::string& name);

  /// Each with the gate that let it through, whose next is due once it has been looked at.
  std::map<Ticket, std::string> candidates_;
  std::unordered_map<std::string, Gate> gates_;
};

}  // namespace etesian
