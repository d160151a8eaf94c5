#pragma once

#include "loader/discovery.hpp"
#include "loader/loader.hpp"

// Writing what was loaded to the store. Call these inside a transaction; they return what they applied.
namespace etesian {

/// A DAG id stays with the file that has it, and any other file that defines it gets an error naming both.
Changes record_file(const LoadedFile& loaded, Store& store, const Settings& settings);

/// Forgets the files that are no longer there, and stores the errors of the search itself. Their DAGs' history stays.
Changes record_discovery(const Discovery& discovery, Store& store);

/// Holds the DAGs of files that have changed, until those are recorded again.
Changes suspend_files(const std::vector<DagFile>& files, Store& store);

[[nodiscard]] Discovery discover(const Path& folder, const Settings& settings);

}  // namespace etesian
