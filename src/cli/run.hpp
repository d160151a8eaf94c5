#pragma once

#include <string>
#include <vector>

namespace etesian::cli {

/// Runs the command line that follows the program's name. The exit status is 1 for a failure and 2 for bad usage.
[[nodiscard]] int run(std::vector<std::string> words);

}  // namespace etesian::cli
