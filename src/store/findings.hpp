#pragma once

#include "check/project.hpp"
#include "store/store.hpp"

// What the checks read from the store, and what the service keeps of their result.
namespace etesian {

/// The active DAGs, the files and the pools. The other members keep their defaults.
[[nodiscard]] check::Project stored_project(Store& store);

/// Differs whenever `stored_project` may, and is far cheaper.
[[nodiscard]] std::string project_stamp(Store& store);

/// By file and line.
[[nodiscard]] check::Findings stored_findings(Store& store);
void replace_findings(Store& store, const check::Findings& findings);

/// Copies into a new store in memory what an import can ask of a home's database: pools, Variables, Connections, the
/// dialects that DAGs have run with, and what is imported from Airflow. The file is only read, and none is made beside
/// it.
void borrow_definitions(Store& scratch, const Path& database_file);
/// The same from a server. False if it has no tables of ours yet.
bool borrow_definitions(Store& scratch, const ServerAddress& server);

}  // namespace etesian
