#pragma once

#include <map>

#include "store/store.hpp"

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

[[nodiscard]] LastAirflowRuns imported_airflow_runs(Store& store);
void note_imported_airflow_runs(Store& store, const LastAirflowRun& imported);

/// The URI by which SQLite reads another program's database, and changes neither it nor the files beside it.
[[nodiscard]] std::string read_only_uri(const Path& file);

/// Empty if the file is no database of Airflow's.
[[nodiscard]] LastAirflowRuns airflow_runs_in_file(const Path& file);

/// Airflow's `dag_run` on a PostgreSQL server: in `schema`, or without one where Airflow would look.
class AirflowRunsOnServer {
 public:
  /// It uses the store's connection if that is to a server, and otherwise makes one to `url`.
  AirflowRunsOnServer(Store& store, const std::string& url, std::string schema);

  /// Changes when Airflow makes a run. It is empty if there is no such table.
  [[nodiscard]] std::string stamp();
  [[nodiscard]] LastAirflowRuns read();

 private:
  std::shared_ptr<Database> own_connection_;
  Database& database_;
  std::string schema_;
};

}  // namespace etesian
