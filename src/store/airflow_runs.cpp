#include "store/airflow_runs.hpp"

#include <fmt/format.h>

#include <fstream>

#include "config/percent_encoding.hpp"
#include "store/database.hpp"

namespace etesian {
namespace {

LastAirflowRuns by_dag_id(const std::vector<LastAirflowRun>& rows) {
  LastAirflowRuns runs;
  for (const LastAirflowRun& row : rows) runs[row.dag_id] = row.last_run;
  return runs;
}

std::optional<std::string> find_airflow_runs_table(Database& server, const std::string& schema) {
  // `reset_val` is the search path that this connection had before we set our own.
  return server.first<std::string>(R"sql(
    SELECT quote_ident(schemaname) || '.dag_run' FROM pg_tables, pg_settings,
      array_position(string_to_array(coalesce(nullif(?1, ''),
        translate(replace(reset_val, '$user', current_user), '" ', '') || ',public'), ','),
        CAST(schemaname AS text)) AS place
    WHERE tablename = 'dag_run' AND name = 'search_path' AND place IS NOT NULL ORDER BY place LIMIT 1)sql",
                                   schema);
}

LastAirflowRuns airflow_runs_in_table(Database& database, const std::string& table) {
  return by_dag_id(database.all<LastAirflowRun>(
      fmt::format("(SELECT dag_id, max(id) AS last_run FROM {} GROUP BY dag_id) AS latest", table)));
}

/// The start of an SQLite file, with zeros for what the file lacks.
struct SqliteHeader {
  explicit SqliteHeader(const Path& file) {
    is_readable = std::ifstream(file, std::ios::binary).read(bytes.data(), std::ssize(bytes)).gcount() > 0;
  }

  [[nodiscard]] bool is_of_another_format() const { return is_readable && !bytes.starts_with("SQLite format 3"); }
  [[nodiscard]] bool is_in_wal_mode() const { return bytes.back() == 2; }

  std::string bytes = std::string(20, '\0');
  bool is_readable = false;
};

}  // namespace

LastAirflowRuns imported_airflow_runs(Store& store) {
  return by_dag_id(store.database().all<LastAirflowRun>("airflow_import"));
}

void note_imported_airflow_runs(Store& store, const LastAirflowRun& imported) {
  store.database().put("airflow_import", imported);
}

std::string read_only_uri(const Path& file) {
  // In WAL mode even a reader writes to the -shm file, and makes both side files if nobody has the database open.
  std::error_code absent;
  const std::string real = weakly_canonical(file, absent).string();
  const bool is_closed = SqliteHeader(file).is_in_wal_mode() && !exists(Path(real + "-wal"), absent);
  return fmt::format("file:{}?mode=ro{}{}", percent_encode(file.string(), "/"), is_closed ? "&immutable=1" : "",
                     exists(Path(real + "-shm"), absent) ? "&readonly_shm=1" : "");
}

LastAirflowRuns airflow_runs_in_file(const Path& file) {
  if (SqliteHeader(file).is_of_another_format()) return {};
  Database database(":memory:");
  // The scheduler waits for this, and Airflow may be in a long transaction.
  database.script("PRAGMA busy_timeout = 1000");
  database.execute("ATTACH ? AS airflow", read_only_uri(file));
  if (!database.first<int>("SELECT 1 FROM airflow.sqlite_schema WHERE name = 'dag_run'")) return {};
  return airflow_runs_in_table(database, "airflow.dag_run");
}

AirflowRunsOnServer::AirflowRunsOnServer(Store& store, const std::string& url, std::string schema)
    : own_connection_(store.server() ? nullptr : std::make_shared<Database>(Path(), ServerAddress{url, "public"})),
      database_(own_connection_ ? *own_connection_ : store.database()),
      schema_(std::move(schema)) {}

std::string AirflowRunsOnServer::stamp() {
  const auto table = find_airflow_runs_table(database_, schema_);
  return table ? std::to_string(database_.first<long long>("SELECT coalesce(max(id), 0) FROM " + *table).value()) : "";
}

LastAirflowRuns AirflowRunsOnServer::read() {
  const auto table = find_airflow_runs_table(database_, schema_);
  return table ? airflow_runs_in_table(database_, *table) : LastAirflowRuns{};
}

}  // namespace etesian
