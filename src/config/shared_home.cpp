#include "config/shared_home.hpp"

#include <algorithm>
#include <array>

#include "config/database_url.hpp"

namespace etesian {
namespace {

/// `sql_alchemy_conn` as an Airflow without our environment has it. Nothing if its `_cmd` or `_secret` gives us none.
std::optional<std::string> url_in_file(const Settings& settings) try {
  Environment environment = settings.environment();
  const auto is_override = [](const auto& variable) {
    return variable.first.starts_with("AIRFLOW__DATABASE__SQL_ALCHEMY_CONN") ||
           variable.first.starts_with("AIRFLOW__CORE__SQL_ALCHEMY_CONN");
  };
  if (std::erase_if(environment, is_override) == 0) return settings.text("database", "sql_alchemy_conn");
  return Settings(std::move(environment)).text("database", "sql_alchemy_conn");
} catch (const Failure&) {
  return std::nullopt;
}

}  // namespace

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
  std::optional<Path> absent_file;
  for (const std::string& url : {settings.text("database", "sql_alchemy_conn"), url_in_file(settings).value_or("")}) {
    const std::optional<Path> named = sqlite_file(url);
    if (!named || named->filename() == "etesian.db") continue;
    Path file = settings.home() / *named;
    if (std::error_code absent; exists(file, absent)) return file;
    absent_file = std::move(file);
  }
  std::error_code absent;
  const Path usual = settings.home() / "airflow.db";
  return exists(usual, absent) ? usual : absent_file.value_or(usual);
}

bool overrides_airflow_server(const Settings& settings) {
  if (!is_shared_with_airflow(settings)) return false;
  const std::optional<std::string> url = url_in_file(settings);
  return !url || (!url->empty() && !url->starts_with("sqlite") && url != settings.text("database", "sql_alchemy_conn"));
}

}  // namespace etesian
