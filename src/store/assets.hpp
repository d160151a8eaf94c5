#pragma once

#include "store/dag_scope.hpp"
#include "store/paging.hpp"
#include "store/store.hpp"

// What subcommands and tasks ask about assets.
namespace etesian {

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

/// Those with ids above `after`, by id.
[[nodiscard]] std::vector<KnownAsset> known_assets(Store& store, long long after);
[[nodiscard]] std::vector<KnownAlias> known_aliases(Store& store, long long after);

struct AssetFilter {
  std::optional<std::string> name_pattern, uri_pattern;
  /// One of these DAGs must name the asset.
  Names dag_ids;
  bool only_active = true;
};
BOOST_DESCRIBE_STRUCT(AssetFilter, (), (name_pattern, uri_pattern, dag_ids, only_active))

/// An asset belongs to no DAG, so the scope limits only what `dag_ids` can find.
[[nodiscard]] Page<KnownAsset> page_of_assets(Store& store, const DagScope& scope, AssetFilter filter,
                                              const Paging& paging);
/// The active assets that a name, a URI or both refer to, or that an alias has led to. The newest first.
[[nodiscard]] std::vector<KnownAsset> find_active_assets(Store& store, const AssetRef& ref);
[[nodiscard]] std::optional<KnownAsset> find_known_asset(Store& store, long long id);

[[nodiscard]] Page<KnownAlias> page_of_aliases(Store& store, const std::optional<std::string>& name_pattern,
                                               const Paging& paging);
[[nodiscard]] std::optional<KnownAlias> find_known_alias(Store& store, long long id);
/// The aliases through which real runs have updated the asset.
[[nodiscard]] std::vector<KnownAlias> aliases_of(Store& store, const KnownAsset& asset);

/// A place where a DAG names an asset. `role` is "trigger" for its schedule, or a task's "outlet" or "inlet".
struct AssetUse {
  std::string role, dag_id;
  std::optional<std::string> task_id;
};
BOOST_DESCRIBE_STRUCT(AssetUse, (), (role, dag_id, task_id))

[[nodiscard]] std::vector<AssetUse> uses_of(Store& store, const DagScope& scope, const KnownAsset& asset);

/// The DAGs that have the asset as a task's outlet, and those that it triggers.
[[nodiscard]] Names asset_producers(Store& store, const DagScope& scope, const AssetRef& asset);
[[nodiscard]] Names asset_dependents(Store& store, const DagScope& scope, const AssetRef& asset);

/// The DAGs that an update of some asset could start now.
[[nodiscard]] Names unpaused_asset_consumers(Store& store);
[[nodiscard]] std::vector<AssetEvent> real_asset_events_after(Store& store, long long id);

}  // namespace etesian
