#pragma once

#include "dag/assets.hpp"

namespace etesian {

/// A trigger, each of whose events is an update of an asset that the DAG is scheduled on.
struct Watcher {
  std::string name;
  AssetRef asset;
  std::string classpath;
  /// JSON text.
  std::string arguments = "{}";
};
BOOST_DESCRIBE_STRUCT(Watcher, (), (name, asset, classpath, arguments))

}  // namespace etesian
