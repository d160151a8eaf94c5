#pragma once

#include "loader/discovery.hpp"
#include "loader/loader.hpp"

// Writing what was loaded to the store. Call these inside a transaction; they return what they applied.
namespace etesian {

/// A DAG id stays with the file that has it, and any other file that defines it gets an error naming both.
/// So does a file that defines anything that the database refuses.
Changes record_file(const LoadedFile& loaded, Store& store, const Settings& settings);

/// Gives a DAG an import error, and so stops it, because the database refuses what it needs stored.
Changes record_refusal(const std::string& dag_id, const Diagnostic& refusal, Store& store);

/// Forgets the files that are no longer there, and stores the errors of the search itself. Their DAGs' history stays.
Changes record_discovery(const Discovery& discovery, Store& store);

/// Holds the DAGs of files that have changed, until those are recorded again.
Changes suspend_files(const std::vector<DagFile>& files, Store& store);

}  // namespace etesian
