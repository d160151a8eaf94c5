#pragma once

#include "store/store.hpp"

// The hooks that the service last found in plugins, kept for subcommands that act while it is down.
namespace etesian {

[[nodiscard]] Names listened_hooks(Store& store);
void put_listened_hooks(Store& store, const Names& hooks);

}  // namespace etesian
