#pragma once

#include "store/store.hpp"

// What commands and tasks ask about assets.
namespace etesian {

struct AssetEventQuery {
  std::optional<std::string> name, uri, alias;
  /// Both are included.
  std::optional<Instant> after, before;
  bool ascending = true;
  int limit = -1;
};
BOOST_DESCRIBE_STRUCT(AssetEventQuery, (), (name, uri, alias, after, before, ascending, limit))

[[nodiscard]] std::vector<AssetEvent> find_asset_events(Store& store, const AssetEventQuery& query);

/// The events that a run was made for, the oldest first.
[[nodiscard]] std::vector<AssetEvent> triggering_events(Store& store, const RunKey& run);

/// The assets that DAGs define or that tasks have sent through aliases, by name; only those that `wanted` names.
[[nodiscard]] std::vector<AssetRef> find_assets(Store& store, const AssetRef& wanted = {});
[[nodiscard]] std::vector<AssetRef> find_asset_aliases(Store& store);

/// The DAGs that have the asset as a task's outlet, and those that it triggers.
[[nodiscard]] Names asset_producers(Store& store, const AssetRef& asset);
[[nodiscard]] Names asset_dependents(Store& store, const AssetRef& asset);

}  // namespace etesian
