#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/files.hpp"
#include "config/settings.hpp"

namespace etesian {

struct Discovery {
  /// The files that may define DAGs, sorted: `.py`, zip archives, and those that a front end claims.
  std::vector<Path> files;
  /// Every folder that was walked, so that it can be watched.
  std::vector<Path> folders;
  /// Bad ignore patterns and links, unreadable folders, and DAG files that are left out. None of them hides another
  /// file.
  std::vector<Diagnostic> errors;
};

/// Walks `folder`, following links and obeying `.airflowignore` files. `folder` may be one file, or be missing.
/// With `safe_mode`, which the settings give by default, only files that mention Airflow and a DAG are candidates.
/// An unchanged file is not read again.
[[nodiscard]] Discovery discover_dag_files(const Path& folder, const Settings& settings,
                                           std::optional<bool> safe_mode = {});

/// The loader scripts (Python files that call dag-factory) of the folder that `file` was discovered in. This and the
/// next function are called before each task starts, so they answer from the last walk and read no folder.
[[nodiscard]] std::vector<Path> loader_scripts_for(const Path& file, const Settings& settings);
/// Whether the walk that found a loader script also found this YAML file, which then gives its DAGs itself.
[[nodiscard]] bool is_found_beside(const Path& yaml_file, const Path& script, const Settings& settings);
/// Walks the dags folder again, unless it just was. A worker has no watcher to do that.
void refresh_loader_scripts(const Path& root, const Settings& settings);

/// The dialect that the user chose for a file or folder: that of the nearest `.etesian-dialect` file, up to the dags
/// folder (or the root, for a file elsewhere), else the `[etesian] dialect` setting. Throws a Failure if that file
/// holds neither 2 nor 3.
[[nodiscard]] std::optional<int> explicit_dialect(const Path& file, const Settings& settings);

inline constexpr std::string_view default_dialect_file = ".etesian-default-dialect";
/// The dialect for those of a file's DAGs that have no other proof of one. It is found as `.etesian-dialect` is.
[[nodiscard]] std::optional<int> default_dialect(const Path& file, const Settings& settings);

}  // namespace etesian
