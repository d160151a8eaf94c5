#include "store/findings.hpp"

#include "base/text.hpp"
#include "config/percent_encoding.hpp"
#include "store/airflow_runs.hpp"
#include "store/change_feed.hpp"
#include "store/dialects.hpp"
#include "store/listing.hpp"

namespace etesian {
namespace {

void require_format_of(Database& scratch, int format, const Location& where) {
  if (format == scratch.first<int>("PRAGMA main.user_version")) return;
  throw Failure(Diagnostic{where, fmt::format("the database has format {}, which this etesian does not read", format),
                           "run `etesian db migrate`, or check with another AIRFLOW_HOME"});
}

}  // namespace

std::string project_stamp(Store& store) {
  const Names rows = store.database().all<std::string>(
      "SELECT path || dag_ids || errors || warnings || inputs FROM dag_file"
      " UNION ALL SELECT dag_id || version FROM dag WHERE is_active = 1"
      " UNION ALL SELECT name || ' ' || slots FROM pool ORDER BY 1");
  return digest(fmt::format("{}", fmt::join(rows, "\n")));
}

check::Findings stored_findings(Store& store, const DagScope& scope, const FindingFilter& filter) {
  Listing list(store.database(), "finding");
  list.within(scope);
  list.equal("dag_id", filter.dag_id);
  list.equal("severity", filter.severity);
  list.equal("code", filter.code);
  list.order({}, {}, "id");
  return list.all<check::Finding>();
}

void replace_findings(Store& store, const check::Findings& findings) {
  Database& database = store.database();
  database.execute("DELETE FROM finding");
  note_change(database, "file");
  long long id = 0;
  for (const check::Finding& one : findings) {
    database.execute("INSERT INTO finding VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", ++id, one.code, one.severity, one.file,
                     one.line, one.dag_id, one.task_id, one.message, one.fix);
  }
}

Page<DagWarning> page_of_dag_warnings(Store& store, const DagScope& scope, const DagWarningFilter& filter,
                                      const Paging& paging) {
  Listing list(store.database(),
               "(SELECT finding.id, dag_id, 'non-existent pool' AS warning_type, message, loaded_at AS \"timestamp\","
               " display_name AS dag_display_name FROM finding JOIN dag USING (dag_id)"
               " JOIN dag_version USING (dag_id, version) JOIN dag_file ON path = dag.file"
               " WHERE code = 'pool-too-small' AND message LIKE '%there is no pool%') AS warning");
  list.within(scope);
  list.equal("dag_id", filter.dag_id);
  list.equal("warning_type", filter.warning_type);
  list.order(
      paging,
      {{"dag_id", "dag_id"}, {"warning_type", "warning_type"}, {"message", "message"}, {"timestamp", "\"timestamp\""}},
      "id");
  return list.page<DagWarning>(paging);
}

void borrow_definitions(Store& scratch, const Path& database_file) {
  Database& database = scratch.database();
  // A reader of a database that nobody has open would make its side files, and could not remove them.
  const bool is_open = exists(Path(database_file.string() + "-wal"));
  database.execute("ATTACH ? AS home", fmt::format("file:{}?{}", percent_encode(database_file.string(), "/"),
                                                   is_open ? "mode=ro" : "immutable=1"));
  const int format = database.first<int>("PRAGMA home.user_version").value_or(0);
  if (format != 0) require_format_of(database, format, {database_file});
  if (format != 0)
    database.script(R"sql(
    BEGIN;
    DELETE FROM main.pool;
    INSERT INTO main.pool SELECT * FROM home.pool;
    INSERT INTO main.variable SELECT * FROM home.variable;
    INSERT INTO main.connection SELECT * FROM home.connection;
    INSERT INTO main.dag_dialect SELECT * FROM home.dag_dialect;
    INSERT INTO main.airflow_import SELECT * FROM home.airflow_import;
    COMMIT;
  )sql");
  database.script("DETACH home");
}

bool borrow_definitions(Store& scratch, const ServerAddress& server) {
  Database home({}, server);
  if (!home.first<std::string>(
          "SELECT tablename FROM pg_tables WHERE tablename = 'pool' AND schemaname = current_schema()")) {
    return false;
  }
  Database& database = scratch.database();
  require_format_of(database, home.first<int>("SELECT version FROM etesian_format").value(), {});
  for (const Pool& pool : home.all<Pool>("pool")) database.put("pool", pool);
  for (const Variable& variable : home.all<Variable>("variable")) database.put("variable", variable);
  for (const Connection& connection : home.all<Connection>("connection")) database.put("connection", connection);
  for (const PinnedDialect& pinned : home.all<PinnedDialect>("dag_dialect")) pin_dialect(scratch, pinned);
  for (const LastAirflowRun& row : home.all<LastAirflowRun>("airflow_import")) note_imported_airflow_runs(scratch, row);
  return true;
}

}  // namespace etesian
