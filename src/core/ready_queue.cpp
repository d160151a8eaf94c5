#include "core/ready_queue.hpp"

namespace etesian {

std::optional<TaskRef> ReadyQueue::admit(const std::function<std::optional<Demands>(TaskRef)>& demands_of) {
  while (!candidates_.empty()) {
    const auto best = candidates_.extract(candidates_.begin());
    const std::optional<Demands> demands = demands_of(best.key().ref);
    const Demand* unmet = demands ? first_unmet(*demands) : nullptr;
    if (unmet != nullptr) {
      Usage& usage = limits_[unmet->limit];
      usage.capacity = unmet->capacity;
      usage.parked[best.key()] = unmet->units;
    }
    let_one_through(best.mapped());
    if (demands && unmet == nullptr) return best.key().ref;
  }
  return std::nullopt;
}

const Demand* ReadyQueue::first_unmet(const Demands& demands) const {
  for (const Demand& demand : demands) {
    const auto found = limits_.find(demand.limit);
    if (demand.units > demand.capacity - (found == limits_.end() ? 0 : found->second.used)) return &demand;
  }
  return nullptr;
}

void ReadyQueue::let_one_through(const Limit& limit) {
  const auto found = limits_.find(limit);
  if (found == limits_.end()) return;
  Usage& usage = found->second;
  const int room = usage.capacity - usage.used;
  for (auto next = usage.parked.begin(); room > 0 && next != usage.parked.end();) {
    if (next->second > room) {
      ++next;
      continue;
    }
    // A task that left the queue and came back can be a candidate already, and then it is the next one's turn.
    const bool is_through = candidates_.try_emplace(next->first, limit).second;
    next = usage.parked.erase(next);
    if (is_through) break;
  }
  if (usage.used == 0 && usage.parked.empty()) limits_.erase(found);
}

void ReadyQueue::take(const Demands& demands) {
  for (const Demand& demand : demands) limits_[demand.limit].used += demand.units;
}

void ReadyQueue::release(const Demands& demands) {
  for (const Demand& demand : demands) {
    Usage& usage = limits_[demand.limit];
    usage.used -= demand.units;
    ensure(usage.used >= 0, "a limit gives back only what was taken");
    let_one_through(demand.limit);
  }
}

void ReadyQueue::reopen() {
  for (auto& [limit, usage] : limits_) {
    for (const auto& [ticket, units] : usage.parked) offer(ticket);
    usage.parked.clear();
  }
}

}  // namespace etesian
