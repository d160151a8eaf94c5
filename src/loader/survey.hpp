#pragma once

#include "loader/loader.hpp"

namespace etesian {

/// Fewer files than this load quickly enough in a process each.
constexpr size_t fewest_files_to_share = 40;

/// Loads files only to look at their DAGs: their records have no inputs, so nothing can be run from them. In a large
/// folder, Python files share processes. It calls `on_loaded` for each of `files`, in order, before it returns.
void survey_files(EventLoop& loop, const Settings& settings, Runners& runners, Loader& loader, AirflowHistory& airflow,
                  const std::vector<Path>& files, const std::function<void(const LoadedFile&)>& on_loaded);

}  // namespace etesian
