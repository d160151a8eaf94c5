#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/subcommand.hpp"

namespace etesian::cli {

/// Reads the words after a command's name, or throws a UsageError. For `--help` it prints that and returns nothing.
[[nodiscard]] std::optional<Invocation> parse_arguments(const Subcommand& subcommand,
                                                        const std::vector<std::string>& words);

}  // namespace etesian::cli
