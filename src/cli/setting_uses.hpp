#pragma once

#include "cli/command.hpp"

namespace etesian::cli {

/// Stops a command that needs a refused setting, and applies the settings that hold for its whole process.
void apply_settings(const Command& command, const Invocation& in);

}  // namespace etesian::cli
