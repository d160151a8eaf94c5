#pragma once

#include "config/settings.hpp"
#include "core/commands.hpp"

namespace etesian {

/// `[scheduler] allowed_run_id_pattern`. For its default this is empty, and the core's own rule applies.
[[nodiscard]] RunIdRule run_id_rule(const Settings& settings);

}  // namespace etesian
