#pragma once

#include "config/settings.hpp"

namespace etesian {

/// Whether Variables and Connections are first looked for in a user's Python class, which the engine cannot read.
[[nodiscard]] inline bool has_secrets_backend(const Settings& settings) {
  return !settings.text("secrets", "backend").empty() || !settings.text("workers", "secrets_backend").empty();
}

}  // namespace etesian
