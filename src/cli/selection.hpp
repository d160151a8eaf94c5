#pragma once

#include "dag/dag.hpp"

// Which DAGs and tasks a subcommand's selectors stand for.
namespace etesian::cli {

/// The ids in which a regular expression finds a match. Throws if it is faulty, or if there is none.
[[nodiscard]] Names matching(std::string_view kind, const std::string& pattern, const Names& ids);

}  // namespace etesian::cli
