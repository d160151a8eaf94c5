#include "core/ready_queue.hpp"

#include <algorithm>

namespace etesian {

std::optional<TaskRef> ReadyQueue::admit(const std::function<std::optional<Claims>(TaskRef)>& claims_of) {
  while (!candidates_.empty()) {
    const auto best = candidates_.extract(candidates_.begin());
    const std::optional<Claims> claims = claims_of(best.key().ref);
    const bool fits = claims && !park_if_blocked(best.key(), *claims);
    let_one_through(best.mapped());
    if (fits) return best.key().ref;
  }
  return std::nullopt;
}

bool ReadyQueue::has_room_for(const Claim& claim) const {
  const auto found = limits_.find(claim.limit_name);
  return claim.units <= claim.limit - (found == limits_.end() ? 0 : found->second.used);
}

bool ReadyQueue::park_if_blocked(const Ticket& ticket, const Claims& claims) {
  for (const Claim& claim : claims) {
    if (has_room_for(claim)) continue;
    Limit& limit = limits_[claim.limit_name];
    limit.limit = claim.limit;
    limit.parked[ticket] = claim.units;
    return true;
  }
  return false;
}

void ReadyQueue::let_one_through(const std::string& name) {
  const auto found = limits_.find(name);
  if (found == limits_.end()) return;
  Limit& limit = found->second;
  const int room = limit.limit - limit.used;
  for (auto next = limit.parked.begin(); room > 0 && next != limit.parked.end();) {
    if (next->second > room) {
      ++next;
      continue;
    }
    // A task that left the line and came back can be in it already, and then it is the next one's turn.
    const bool is_through = candidates_.try_emplace(next->first, name).second;
    next = limit.parked.erase(next);
    if (is_through) break;
  }
  if (limit.used == 0 && limit.parked.empty()) limits_.erase(found);
}

void ReadyQueue::take(const Claims& claims) {
  for (const Claim& claim : claims) limits_[claim.limit_name].used += claim.units;
}

void ReadyQueue::release(const Claims& claims) {
  for (const Claim& claim : claims) {
    Limit& limit = limits_[claim.limit_name];
    limit.used -= claim.units;
    ensure(limit.used >= 0, "a limit gives back only what was taken");
    let_one_through(claim.limit_name);
  }
}

void ReadyQueue::reopen() {
  for (auto& [name, limit] : limits_) {
    for (const auto& [ticket, units] : limit.parked) offer(ticket);
    limit.parked.clear();
  }
}

}  // namespace etesian
