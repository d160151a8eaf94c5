#pragma once

#include "config/settings.hpp"

// A home may be Airflow's too. Its files there are never changed.
namespace etesian {

/// Whether Airflow has left files in the home or its log folder. If so, our files must not take the names that it uses.
[[nodiscard]] bool is_shared_with_airflow(const Settings& settings);

/// Where Airflow's SQLite database would be: the file that `sql_alchemy_conn` names, in the environment or else in
/// airflow.cfg; or else the home's `airflow.db`.
[[nodiscard]] Path airflow_database_file(const Settings& settings);

/// Whether the airflow.cfg of a shared home names a database server, which our environment overrides.
[[nodiscard]] bool overrides_airflow_server(const Settings& settings);

}  // namespace etesian
