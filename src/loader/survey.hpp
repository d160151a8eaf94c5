#pragma once

#include "loader/toolkit.hpp"

namespace etesian {

/// Loads files only to look at their DAGs: their records have no inputs, so nothing can be run from them. In a large
/// folder, Python files share processes. `on_loaded` is called in the order of `files`, and this returns after the
/// last.
void survey_files(Toolkit& kit, const std::vector<Path>& files,
                  const std::function<void(const LoadedFile&)>& on_loaded);

}  // namespace etesian
