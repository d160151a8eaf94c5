#pragma once

#include "config/settings.hpp"

namespace etesian {

/// The top of the tree of code that a DAG file belongs to: its imports start there, and searches for YAML defaults and
/// dialect files end there. It is the dags folder for every file, as long as that is the only DagSource.
[[nodiscard]] inline Path code_root(const Path& /*file*/, const Settings& settings) {
  return settings.path("core", "dags_folder");
}

}  // namespace etesian
