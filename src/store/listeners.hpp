#pragma once

#include "store/store.hpp"

// The hooks that the service last found in plugins, kept for commands that act while it is down.
namespace etesian {

[[nodiscard]] inline Names listened_hooks(Store& store) {
  return store.database().all<std::string>("SELECT hook FROM listener ORDER BY hook");
}

inline void put_listened_hooks(Store& store, const Names& hooks) {
  store.database().execute("DELETE FROM listener");
  for (const std::string& hook : hooks) store.database().execute("INSERT INTO listener VALUES (?)", hook);
}

}  // namespace etesian
