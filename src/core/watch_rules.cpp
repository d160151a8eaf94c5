#include "core/watch_rules.hpp"

namespace etesian {

std::map<std::string, Watch> watches_for(const std::vector<DagPtr>& unpaused_dags) {
  std::map<std::string, Watch> by_trigger;
  for (const DagPtr& dag : unpaused_dags) {
    for (const Watcher& watcher : dag->watchers) {
      Watch& watch = by_trigger.try_emplace(watcher.classpath + watcher.arguments, Watch{watcher, dag}).first->second;
      const auto is_same = [&](const AssetRef& one) {
        return one.name == watcher.asset.name && one.uri == watcher.asset.uri;
      };
      if (std::ranges::none_of(watch.assets, is_same)) watch.assets.push_back(watcher.asset);
    }
  }
  std::map<std::string, Watch> watches;
  for (auto& [trigger, watch] : by_trigger) {
    std::ranges::sort(watch.assets, {}, [](const AssetRef& one) { return std::pair(one.name, one.uri); });
    std::string key = trigger + to_text(watch.assets);
    watches.emplace(std::move(key), std::move(watch));
  }
  return watches;
}

}  // namespace etesian
