#pragma once

#include "cli/subcommand.hpp"

namespace etesian::cli {

/// Adds a subcommand that has succeeded to the event log, if it is one that changes something or exports secrets.
void audit_command(const Subcommand& subcommand, const Invocation& in);

}  // namespace etesian::cli
