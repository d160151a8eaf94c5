#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/described.hpp"

namespace etesian {

/// An asset, by its name, its URI or both; or else an alias. With both, it also defines the asset.
struct AssetRef {
  std::optional<std::string> name, uri, alias;
  std::string group = "asset";
  /// JSON text.
  std::string extra = "{}";

  [[nodiscard]] bool is_definition() const { return name && uri; }
  /// Whether this refers to an event's asset: by name and URI, or, if this is an alias, by being among `aliases`.
  [[nodiscard]] bool names(const std::string& asset_name, const std::string& asset_uri,
                           const std::vector<std::string>& aliases) const;
};
BOOST_DESCRIBE_STRUCT(AssetRef, (), (name, uri, alias, group, extra))

/// Throws a Failure unless it names one thing.
void check_asset_ref(const AssetRef& ref);

/// Which updates start a run: that of one asset, or all or any of `parts`.
struct AssetCondition {
  std::optional<AssetRef> asset;
  bool needs_all = true;
  std::vector<AssetCondition> parts;

  [[nodiscard]] std::vector<AssetRef> refs() const;
};

/// Throws a Failure if it is malformed.
[[nodiscard]] AssetCondition read_asset_condition(const Json& json);

}  // namespace etesian
