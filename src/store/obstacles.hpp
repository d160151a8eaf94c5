#pragma once

#include <optional>
#include <string>

#include "store/store.hpp"

// What holds up an attempt outside the core: a lack of room to start it, or a process of its own that cannot be killed.
// It is stored only for `why` to show.
namespace etesian {

/// An empty text says that the obstacle has gone.
void put_obstacle(Store& store, const std::string& attempt_id, const std::string& text);
[[nodiscard]] std::optional<std::string> obstacle_of(Store& store, const std::string& attempt_id);

}  // namespace etesian
