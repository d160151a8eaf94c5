#include "store/findings.hpp"

#include "base/text.hpp"
#include "config/percent_encoding.hpp"
#include "store/change_feed.hpp"

namespace etesian {

check::Project stored_project(Store& store) {
  check::Project project;
  for (const DagStatus& status : store.dag_statuses()) {
    if (!status.is_active) continue;
    project.dags[status.dag_id] = {store.dag(status.dag_id),
                                   check::read_facts(stored_document(store.database(), status))};
  }
  for (DagFile& file : store.dag_files()) {
    project.files.push_back({file.path, std::move(file.dag_ids), std::move(file.errors), std::move(file.warnings)});
  }
  for (const Pool& pool : store.pools()) project.pools[pool.name] = pool.slots;
  return project;
}

std::string project_stamp(Store& store) {
  const Names rows = store.database().all<std::string>(
      "SELECT path || dag_ids || errors || warnings || inputs FROM dag_file"
      " UNION ALL SELECT dag_id || version FROM dag WHERE is_active = 1"
      " UNION ALL SELECT name || ' ' || slots FROM pool ORDER BY 1");
  return digest(fmt::format("{}", fmt::join(rows, "\n")));
}

check::Findings stored_findings(Store& store) { return store.database().all<check::Finding>("finding ORDER BY id"); }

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

void borrow_definitions(Store& scratch, const Path& database_file) {
  Database& database = scratch.database();
  // A reader of a database that nobody has open would make its side files, and could not remove them.
  const bool is_open = exists(Path(database_file.string() + "-wal"));
  database.execute("ATTACH ? AS home", fmt::format("file:{}?{}", percent_encode(database_file.string(), "/"),
                                                   is_open ? "mode=ro" : "immutable=1"));
  const int format = database.first<int>("PRAGMA home.user_version").value_or(0);
  if (format != 0 && format != database.first<int>("PRAGMA main.user_version")) {
    throw Failure(Diagnostic{{database_file},
                             fmt::format("the database has format {}, which this etesian does not read", format),
                             "run `etesian db migrate`, or check with another AIRFLOW_HOME"});
  }
  // The two temporary tables stand in front of the empty ones, with the one task that settles each DAG's dialect.
  if (format != 0)
    database.script(R"sql(
    PRAGMA temp_store = MEMORY;
    BEGIN;
    DELETE FROM main.pool;
    INSERT INTO main.pool SELECT * FROM home.pool;
    INSERT INTO main.variable SELECT * FROM home.variable;
    INSERT INTO main.connection SELECT * FROM home.connection;
    CREATE TEMP TABLE run AS SELECT *, max(position) AS latest FROM home.run AS one
      WHERE EXISTS (SELECT 1 FROM home.task_instance WHERE dag_id = one.dag_id AND run_id = one.run_id) GROUP BY dag_id;
    CREATE INDEX temp.borrowed_run ON run (dag_id);
    CREATE TEMP TABLE task_instance AS
      SELECT task.* FROM temp.run CROSS JOIN home.task_instance AS task USING (dag_id, run_id) GROUP BY dag_id;
    CREATE INDEX temp.borrowed_task ON task_instance (dag_id);
    INSERT INTO main.dag_version SELECT * FROM home.dag_version
      WHERE (dag_id, version) IN (SELECT dag_id, dag_version FROM temp.task_instance);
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
  for (const Pool& pool : home.all<Pool>("pool")) database.put("pool", pool);
  for (const Variable& variable : home.all<Variable>("variable")) database.put("variable", variable);
  for (const Connection& connection : home.all<Connection>("connection")) database.put("connection", connection);
  database.script(
      "PRAGMA temp_store = MEMORY; CREATE TEMP TABLE run AS SELECT * FROM main.run;"
      " CREATE TEMP TABLE task_instance AS SELECT * FROM main.task_instance");
  const Names dialects = home.all<std::string>(
      "SELECT dag_id || ' ' || (document ->> 'dialect') FROM dag_version AS one WHERE version = (SELECT dag_version"
      " FROM run CROSS JOIN task_instance USING (dag_id, run_id) WHERE dag_id = one.dag_id ORDER BY position DESC "
      "LIMIT 1)");
  // Just the rows that Store::settled_dialect joins.
  for (const std::string& row : dialects) {
    const Names parts = split(row, ' ');
    database.execute("INSERT INTO temp.run (dag_id, run_id) VALUES (?, '')", parts.at(0));
    database.execute("INSERT INTO temp.task_instance (dag_id, run_id, dag_version) VALUES (?, '', '')", parts.at(0));
    database.execute(
        "INSERT INTO dag_version (dag_id, version, number, created_at, display_name, tags, owners, document)"
        " VALUES (?, '', 0, 0, '', '[]', '[]', ?)",
        parts.at(0), "{\"dialect\": " + parts.at(1) + "}");
  }
  return true;
}

}  // namespace etesian
