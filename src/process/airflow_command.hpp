#pragma once

#include "config/settings.hpp"

// Every provider installs Apache Airflow, whose command and package would work on a database that nothing reads. So
// users' processes get a folder, first on PATH and on PYTHONPATH, in which both are etesian. Where Apache
// Airflow is imported even so, an empty AIRFLOW__CORE__UNIT_TEST_MODE makes it raise before it writes anything.
namespace etesian {

/// The same for every run of this program by this user, since a DAG's file may copy PATH into its tasks.
[[nodiscard]] Path airflow_command_folder(const Environment& environment);

/// Makes what the folder lacks, as it may after a cleaning of old temporary files. Throws a Failure if it cannot, or if
/// the folder is not ours alone.
void install_airflow_command(const Path& folder);

/// python/etesian/hooks/subprocess.py does the same to the environment that a Python operator gives its command.
void put_airflow_command_first(Environment& environment, const Path& folder);

}  // namespace etesian
