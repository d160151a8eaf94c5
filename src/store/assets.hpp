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

/// An asset that a DAG has defined or a task has updated, now or earlier. Its id never changes.
struct KnownAsset {
  long long id = 0;
  std::string name, uri, group, extra;
  Instant created_at;
  /// False once no DAG defines it, unless it came through an alias.
  bool is_active = false;
};
BOOST_DESCRIBE_STRUCT(KnownAsset, (), (id, name, uri, group, extra, created_at, is_active))

struct KnownAlias {
  long long id = 0;
  std::string name;
};
BOOST_DESCRIBE_STRUCT(KnownAlias, (), (id, name))

/// A subquery whose rows are KnownAssets.
[[nodiscard]] const std::string& known_asset_rows();
/// Those with ids above `after`, by id.
[[nodiscard]] std::vector<KnownAsset> known_assets(Store& store, long long after);
[[nodiscard]] std::vector<KnownAlias> known_aliases(Store& store, long long after);

/// The DAGs that have the asset as a task's outlet, and those that it triggers.
[[nodiscard]] Names asset_producers(Store& store, const AssetRef& asset);
[[nodiscard]] Names asset_dependents(Store& store, const AssetRef& asset);

}  // namespace etesian
