#include "core/gates.hpp"

#include <algorithm>

namespace etesian {

std::optional<Seat> Gates::admit(const std::function<std::optional<Claims>(Seat)>& claims_of) {
  while (!candidates_.empty()) {
    const auto best = candidates_.extract(candidates_.begin());
    const std::optional<Claims> claims = claims_of(best.key().seat);
    const bool fits = claims && !park_if_blocked(best.key(), *claims);
    let_one_through(best.mapped());
    if (fits) return best.key().seat;
  }
  return std::nullopt;
}

bool Gates::has_room_for(const Claim& claim) const {
  const auto found = gates_.find(claim.gate);
  return claim.units <= claim.limit - (found == gates_.end() ? 0 : found->second.used);
}

bool Gates::park_if_blocked(const Ticket& ticket, const Claims& claims) {
  for (const Claim& claim : claims) {
    if (has_room_for(claim)) continue;
    Gate& gate = gates_[claim.gate];
    gate.limit = claim.limit;
    gate.parked[ticket] = claim.units;
    return true;
  }
  return false;
}

void Gates::let_one_through(const std::string& name) {
  const auto found = gates_.find(name);
  if (found == gates_.end()) return;
  Gate& gate = found->second;
  const int room = gate.limit - gate.used;
  for (auto next = gate.parked.begin(); room > 0 && next != gate.parked.end();) {
    if (next->second > room) {
      ++next;
      continue;
    }
    // A task that left the line and came back can be in it already, and then it is the next one's turn.
    const bool is_through = candidates_.try_emplace(next->first, name).second;
    next = gate.parked.erase(next);
    if (is_through) break;
  }
  if (gate.used == 0 && gate.parked.empty()) gates_.erase(found);
}

void Gates::take(const Claims& claims) {
  for (const Claim& claim : claims) gates_[claim.gate].used += claim.units;
}

void Gates::release(const Claims& claims) {
  for (const Claim& claim : claims) {
    Gate& gate = gates_[claim.gate];
    gate.used -= claim.units;
    ensure(gate.used >= 0, "a gate gives back only what was taken");
    let_one_through(claim.gate);
  }
}

void Gates::reopen() {
  for (auto& [name, gate] : gates_) {
    for (const auto& [ticket, units] : gate.parked) offer(ticket);
    gate.parked.clear();
  }
}

}  // namespace etesian
