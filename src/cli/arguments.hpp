#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/subcommand.hpp"

namespace etesian::cli {

/// Reads the words after a subcommand's name, or throws a UsageError. `--help` prints the help, and gives nothing.
[[nodiscard]] std::optional<Invocation> parse_arguments(const Subcommand& subcommand,
                                                        const std::vector<std::string>& words);

}  // namespace etesian::cli
