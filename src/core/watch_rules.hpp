#pragma once

#include "dag/dag.hpp"

namespace etesian {

/// One trigger to keep running, and every asset that its events update.
struct Watch {
  Watcher watcher;
  DagPtr dag;
  std::vector<AssetRef> assets;
};

/// What these DAGs need, by a key that changes when the watch does. Watchers with equal triggers share one, so that a
/// message is taken from its queue once however many DAGs wait for it.
[[nodiscard]] std::map<std::string, Watch> watches_for(const std::vector<DagPtr>& unpaused_dags);

}  // namespace etesian
