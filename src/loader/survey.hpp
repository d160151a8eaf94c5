#pragma once

#include "loader/loader.hpp"

namespace etesian {

/// Fewer files than this load quickly enough in a process each.
constexpr size_t fewest_files_to_share = 40;

/// Loads files only to look at their DAGs: their records have no inputs, so nothing can be run from them. In a large
/// folder, Python files share processes. `on_loaded` is called in the order of `files`, and this returns after the
/// last.
void survey_files(EventLoop& loop, const Settings& settings, Runners& runners, Loader& loader, AirflowHistory& airflow,
                  const std::vector<Path>& files, const std::function<void(const LoadedFile&)>& on_loaded);

}  // namespace etesian
