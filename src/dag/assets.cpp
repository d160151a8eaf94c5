#include "dag/assets.hpp"

#include <algorithm>

namespace etesian {
namespace {

AssetCondition read_condition_within(const Json& json, int depth_left) {
  if (depth_left == 0) throw Failure("the asset condition is nested too deeply", "list the assets in fewer groups");
  AssetCondition condition{.needs_all = json.contains("all")};
  if (!condition.needs_all && !json.contains("any")) {
    check_asset_ref(condition.asset.emplace(json.get<AssetRef>()));
    return condition;
  }
  for (const Json& part : json[condition.needs_all ? "all" : "any"]) {
    condition.parts.push_back(read_condition_within(part, depth_left - 1));
  }
  return condition;
}

}  // namespace

bool AssetRef::names(const std::string& asset_name, const std::string& asset_uri,
                     const std::vector<std::string>& aliases) const {
  if (alias) return std::ranges::find(aliases, *alias) != aliases.end();
  return (!name || name == asset_name) && (!uri || uri == asset_uri);
}

void check_asset_ref(const AssetRef& ref) {
  if (ref.alias.has_value() == (ref.name || ref.uri)) throw Failure("an asset needs a name or a URI, or else an alias");
}

std::vector<AssetRef> AssetCondition::refs() const {
  if (asset) return {*asset};
  std::vector<AssetRef> found;
  for (const AssetCondition& part : parts) std::ranges::move(part.refs(), std::back_inserter(found));
  return found;
}

AssetCondition read_asset_condition(const Json& json) { return read_condition_within(json, 1000); }

}  // namespace etesian
