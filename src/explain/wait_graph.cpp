#include "explain/wait_graph.hpp"

namespace etesian {

WaitGraph::WaitGraph(Reasons& reasons, const Awaitable& start) : nodes_{{start}} {
  std::map<Awaitable, size_t> known{{start, 0}};
  for (size_t at = 0; at < nodes_.size(); ++at) {
    Node& node = nodes_[at];
    node.reason = reasons.of(node.thing);
    for (const Awaitable& other : node.reason.on) {
      const auto [entry, is_new] = known.try_emplace(other, nodes_.size());
      if (is_new) nodes_.push_back({other});
      node.on.push_back(entry->second);
      nodes_[entry->second].waiters.push_back(at);
    }
  }
  rank_moving();
}

void WaitGraph::rank_moving() {
  std::vector<size_t> moving;
  std::vector<size_t> lacking;
  for (const Node& node : nodes_) {
    if (node.reason.outlook == Outlook::Moves) moving.push_back(lacking.size());
    lacking.push_back(node.reason.outlook == Outlook::NeedsOne ? 1 : node.on.size());
  }
  for (size_t rank = 0; rank < moving.size(); ++rank) {
    Node& node = nodes_[moving[rank]];
    node.rank = rank;
    for (const size_t waiter : node.waiters) {
      if (lacking[waiter] > 0 && --lacking[waiter] == 0) moving.push_back(waiter);
    }
  }
}

WaitGraph::Trail WaitGraph::trail() const {
  Trail trail;
  std::vector<bool> passed(nodes_.size());
  for (size_t at = 0;;) {
    const Node& node = nodes_[at];
    trail.nodes.push_back(&node);
    passed[at] = true;
    // At a full limit the trail names the tasks that hold it. It follows them only if none of them will ever finish.
    if (node.on.empty() || (node.rank && node.reason.names_all)) return trail;
    const auto interest = [&](size_t other) {
      const std::optional<size_t>& rank = nodes_[other].rank;
      return std::tuple(rank.has_value() != node.rank.has_value(), rank, !passed[other]);
    };
    at = std::ranges::min(node.on, {}, interest);
    if (passed[at]) {
      trail.closes_on = &nodes_[at];
      return trail;
    }
  }
}

}  // namespace etesian
