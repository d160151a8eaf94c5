#pragma once

#include "dag/finding.hpp"
#include "store/dag_scope.hpp"
#include "store/paging.hpp"
#include "store/store.hpp"

// The checks' last result, which the service keeps, and what the checks need of the store.
namespace etesian {

/// A digest of the active DAGs, the files and the pools. While it stays the same, the checks would read the same.
[[nodiscard]] std::string project_stamp(Store& store);

struct FindingFilter {
  std::optional<std::string> dag_id;
  std::optional<check::Severity> severity;
  std::optional<check::Code> code;
};
BOOST_DESCRIBE_STRUCT(FindingFilter, (), (dag_id, severity, code))

/// By file and line. One that names no DAG is found only in the scope of all DAGs.
[[nodiscard]] check::Findings stored_findings(Store& store, const DagScope& scope, const FindingFilter& filter = {});
void replace_findings(Store& store, const check::Findings& findings);

/// A finding as Airflow's API has it. Of Airflow's two types, the checks find only "non-existent pool".
struct DagWarning {
  std::string dag_id, warning_type, message;
  Instant timestamp;
  std::string dag_display_name;
};
BOOST_DESCRIBE_STRUCT(DagWarning, (), (dag_id, warning_type, message, timestamp, dag_display_name))

struct DagWarningFilter {
  std::optional<std::string> dag_id, warning_type;
};
BOOST_DESCRIBE_STRUCT(DagWarningFilter, (), (dag_id, warning_type))

[[nodiscard]] Page<DagWarning> page_of_dag_warnings(Store& store, const DagScope& scope, const DagWarningFilter& filter,
                                                    const Paging& paging);

/// Copies what an import can ask for into a store in memory: pools, Variables, Connections, the dialects that DAGs have
/// run with, and what is imported from Airflow. The database file is only read, and no file is made beside it.
void borrow_definitions(Store& scratch, const Path& database_file);
/// The same from a server. False if it has no tables of ours yet.
bool borrow_definitions(Store& scratch, const ServerAddress& server);

}  // namespace etesian
