#pragma once

#include <map>

#include "store/database.hpp"

// How far each DAG's runs go in Airflow's tables, which are only read, and how far they have been imported.
namespace etesian {

struct LastAirflowRun {
  std::string dag_id;
  /// The `id` of a row of Airflow's `dag_run`. Later runs have higher ones.
  long long last_run = 0;
};
BOOST_DESCRIBE_STRUCT(LastAirflowRun, (), (dag_id, last_run))

/// By DAG id.
using LastAirflowRuns = std::map<std::string, long long>;

[[nodiscard]] LastAirflowRuns imported_airflow_runs(Database& database);
void note_imported_airflow_runs(Database& database, const LastAirflowRun& imported);

/// The URI by which SQLite reads another program's database, and changes neither it nor the files beside it.
[[nodiscard]] std::string read_only_uri(const Path& file);

/// Empty if the file is no database of Airflow's.
[[nodiscard]] LastAirflowRuns airflow_runs_in_file(const Path& file);

/// The quoted name of Airflow's `dag_run` on a server: in `schema`, or without one where Airflow would look.
[[nodiscard]] std::optional<std::string> find_airflow_runs_table(Database& server, const std::string& schema);
[[nodiscard]] long long last_airflow_run(Database& server, const std::string& table);
[[nodiscard]] LastAirflowRuns airflow_runs_in_table(Database& database, const std::string& table);

}  // namespace etesian
