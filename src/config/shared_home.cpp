#include "config/shared_home.hpp"

#include <algorithm>
#include <array>

#include "config/database_url.hpp"

namespace etesian {

bool is_shared_with_airflow(const Settings& settings) {
  const Path& home = settings.home();
  const Path logs = settings.path("logging", "base_log_folder");
  // Only Airflow makes these. An airflow.cfg may have been written for us.
  const std::array traces{home / "airflow.db", home / "webserver_config.py",
                          home / "simple_auth_manager_passwords.json.generated", logs / "scheduler",
                          logs / "dag_processor"};
  std::error_code absent;
  return std::ranges::any_of(traces, [&](const Path& trace) { return exists(trace, absent); });
}

Path airflow_database_file(const Settings& settings) {
  const std::optional<Path> named = sqlite_file(settings.text("database", "sql_alchemy_conn"));
  return settings.home() / (named && named->filename() != "etesian.db" ? *named : "airflow.db");
}

}  // namespace etesian
