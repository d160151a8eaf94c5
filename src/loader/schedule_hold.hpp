#pragma once

#include "loader/airflow_history.hpp"

namespace etesian {

/// Gives a front end's document its `schedule_hold`, if the dates of the DAG's runs would be a guess or a repeat of
/// Airflow's. The same goes among the file's warnings, which the log, `check` and the test subcommands show.
void add_schedule_hold(Json& document, DagFile& file, AirflowHistory* airflow, const Settings& settings);

}  // namespace etesian
