#pragma once

#include "cli/subcommand.hpp"

namespace etesian::cli {

/// Stops a subcommand that needs a refused setting, and applies the settings that hold for its whole process.
void apply_settings(const Subcommand& subcommand, const Invocation& in);

}  // namespace etesian::cli
