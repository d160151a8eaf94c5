#include "store/database.hpp"
#include "store/postgres_sql.hpp"
#include "store/store.hpp"

namespace etesian {
namespace {

/// Step N takes a database from version N to N + 1. A released step never changes.
constexpr std::array migrations{R"sql(
CREATE TABLE dag_file (
  path TEXT PRIMARY KEY, dag_ids TEXT NOT NULL, errors TEXT NOT NULL, warnings TEXT NOT NULL, inputs TEXT NOT NULL,
  volatility TEXT NOT NULL, loaded_at BIGINT NOT NULL, load_micros BIGINT NOT NULL, surroundings TEXT NOT NULL);
CREATE TABLE dag_version (
  dag_id TEXT NOT NULL, version TEXT NOT NULL, number INTEGER NOT NULL, created_at BIGINT NOT NULL,
  display_name TEXT NOT NULL, tags TEXT NOT NULL, owners TEXT NOT NULL, source TEXT, document TEXT NOT NULL,
  PRIMARY KEY (dag_id, version));
CREATE INDEX dag_version_by_source ON dag_version (source);
CREATE TABLE dag_source (digest TEXT PRIMARY KEY, text TEXT NOT NULL);
CREATE TABLE dag (
  dag_id TEXT PRIMARY KEY, file TEXT NOT NULL, version TEXT NOT NULL, is_active INTEGER NOT NULL,
  is_suspended INTEGER NOT NULL, is_paused INTEGER NOT NULL, last_interval_start BIGINT, last_interval_end BIGINT,
  foreseen TEXT, timetable_error TEXT);
CREATE TABLE finding (
  id BIGINT PRIMARY KEY, code TEXT NOT NULL, severity TEXT NOT NULL, file TEXT NOT NULL, line INTEGER NOT NULL,
  dag_id TEXT, task_id TEXT, message TEXT NOT NULL, fix TEXT NOT NULL);

CREATE TABLE run (
  dag_id TEXT NOT NULL, run_id TEXT NOT NULL, run_type TEXT NOT NULL, state TEXT NOT NULL, logical_date BIGINT,
  data_interval_start BIGINT, data_interval_end BIGINT, run_after BIGINT NOT NULL, created_at BIGINT NOT NULL,
  start_date BIGINT, end_date BIGINT, conf TEXT NOT NULL, clear_number INTEGER NOT NULL, backfill_id BIGINT,
  is_test INTEGER NOT NULL, origin TEXT, reason TEXT NOT NULL,
  position BIGINT GENERATED ALWAYS AS (coalesce(logical_date, run_after)) STORED,
  PRIMARY KEY (dag_id, run_id));
CREATE INDEX run_by_position ON run (dag_id, position, run_id);
CREATE INDEX run_by_state ON run (state, dag_id, backfill_id, position);
CREATE INDEX run_by_run_after ON run (run_after, dag_id, run_id);
CREATE INDEX run_by_logical_date ON run (logical_date, dag_id, run_id);
CREATE INDEX run_by_origin ON run (origin) WHERE origin IS NOT NULL;

CREATE TABLE task_instance (
  dag_id TEXT NOT NULL, run_id TEXT NOT NULL, task_id TEXT NOT NULL, map_index INTEGER NOT NULL, state TEXT NOT NULL,
  try_number INTEGER NOT NULL, max_tries INTEGER NOT NULL, attempt_id TEXT, start_date BIGINT, end_date BIGINT,
  not_before BIGINT, reschedules INTEGER NOT NULL, wait TEXT, skips TEXT NOT NULL, cut_short INTEGER NOT NULL,
  error TEXT NOT NULL, dag_version TEXT NOT NULL, pool TEXT NOT NULL, pool_slots INTEGER NOT NULL, length INTEGER,
  resume TEXT, PRIMARY KEY (dag_id, run_id, task_id, map_index),
  FOREIGN KEY (dag_id, run_id) REFERENCES run ON DELETE CASCADE) WITHOUT ROWID;
CREATE INDEX task_instance_by_attempt ON task_instance (attempt_id) WHERE attempt_id IS NOT NULL;
CREATE INDEX task_instance_by_start ON task_instance (start_date);
CREATE TABLE tally (
  dag_id TEXT NOT NULL, run_id TEXT NOT NULL, state TEXT NOT NULL, total BIGINT NOT NULL, last_end BIGINT,
  PRIMARY KEY (dag_id, run_id, state), FOREIGN KEY (dag_id, run_id) REFERENCES run ON DELETE CASCADE) WITHOUT ROWID;
CREATE INDEX tally_by_state ON tally (state, last_end, dag_id, run_id, total);
CREATE INDEX tally_by_end ON tally (last_end, dag_id, run_id);
CREATE TABLE past_try (
  dag_id TEXT NOT NULL, run_id TEXT NOT NULL, task_id TEXT NOT NULL, map_index INTEGER NOT NULL, state TEXT NOT NULL,
  try_number INTEGER NOT NULL, max_tries INTEGER NOT NULL, attempt_id TEXT, start_date BIGINT, end_date BIGINT,
  not_before BIGINT, reschedules INTEGER NOT NULL, wait TEXT, skips TEXT NOT NULL, cut_short INTEGER NOT NULL,
  error TEXT NOT NULL, dag_version TEXT NOT NULL, pool TEXT NOT NULL, pool_slots INTEGER NOT NULL, length INTEGER,
  resume TEXT, PRIMARY KEY (dag_id, run_id, task_id, map_index, try_number),
  FOREIGN KEY (dag_id, run_id) REFERENCES run ON DELETE CASCADE) WITHOUT ROWID;
CREATE TABLE xcom (
  dag_id TEXT NOT NULL, run_id TEXT NOT NULL, task_id TEXT NOT NULL, map_index INTEGER NOT NULL, "key" TEXT NOT NULL,
  pushed_at BIGINT NOT NULL, value TEXT NOT NULL,
  PRIMARY KEY (dag_id, run_id, task_id, map_index, "key"),
  FOREIGN KEY (dag_id, run_id) REFERENCES run ON DELETE CASCADE);
CREATE TABLE callback (
  id TEXT PRIMARY KEY, dag_id TEXT NOT NULL, run_id TEXT NOT NULL, task_id TEXT, event TEXT NOT NULL,
  position INTEGER NOT NULL, name TEXT NOT NULL, subject TEXT, state TEXT NOT NULL, tries INTEGER NOT NULL,
  attempt_id TEXT, created_at BIGINT NOT NULL, end_date BIGINT, error TEXT NOT NULL, details TEXT NOT NULL,
  FOREIGN KEY (dag_id, run_id) REFERENCES run ON DELETE CASCADE);
CREATE INDEX callback_by_run ON callback (dag_id, run_id);
CREATE INDEX callback_by_state ON callback (state);
CREATE TABLE approval (
  dag_id TEXT NOT NULL, run_id TEXT NOT NULL, task_id TEXT NOT NULL, map_index INTEGER NOT NULL,
  try_number INTEGER NOT NULL, origin TEXT NOT NULL, subject TEXT NOT NULL, body TEXT, options TEXT NOT NULL,
  defaults TEXT, multiple INTEGER NOT NULL, params TEXT NOT NULL, default_input TEXT NOT NULL,
  assigned_users TEXT NOT NULL, created_at BIGINT NOT NULL, responded_at BIGINT, responded_by TEXT, chosen_options TEXT,
  params_input TEXT NOT NULL,
  PRIMARY KEY (dag_id, run_id, task_id, map_index),
  FOREIGN KEY (dag_id, run_id) REFERENCES run ON DELETE CASCADE);
CREATE TABLE rendered (
  dag_id TEXT NOT NULL, run_id TEXT NOT NULL, task_id TEXT NOT NULL, map_index INTEGER NOT NULL,
  try_number INTEGER NOT NULL, fields TEXT NOT NULL, map_label TEXT,
  PRIMARY KEY (dag_id, run_id, task_id, map_index, try_number),
  FOREIGN KEY (dag_id, run_id) REFERENCES run ON DELETE CASCADE) WITHOUT ROWID;
CREATE TABLE alarm (
  dag_id TEXT NOT NULL, run_id TEXT NOT NULL, event TEXT NOT NULL, subject BIGINT NOT NULL, due_at BIGINT NOT NULL,
  PRIMARY KEY (dag_id, run_id, event, subject), FOREIGN KEY (dag_id, run_id) REFERENCES run ON DELETE CASCADE);
CREATE INDEX alarm_by_time ON alarm (due_at);
CREATE TABLE listener (hook TEXT PRIMARY KEY);
CREATE TABLE backfill (
  id BIGINT PRIMARY KEY, dag_id TEXT NOT NULL, from_date BIGINT NOT NULL, to_date BIGINT NOT NULL,
  max_active_runs INTEGER NOT NULL, reprocess TEXT NOT NULL, run_backwards INTEGER NOT NULL,
  ignores_pause INTEGER NOT NULL, conf TEXT NOT NULL, is_paused INTEGER NOT NULL, is_cancelled INTEGER NOT NULL,
  created_at BIGINT NOT NULL);
CREATE INDEX backfill_by_dag ON backfill (dag_id);

CREATE TABLE asset (id BIGINT PRIMARY KEY, name TEXT NOT NULL, uri TEXT NOT NULL, created_at BIGINT NOT NULL);
CREATE UNIQUE INDEX asset_by_name ON asset (name, uri);
CREATE TABLE asset_alias (id BIGINT PRIMARY KEY, name TEXT NOT NULL UNIQUE);
CREATE TABLE asset_link (
  name TEXT NOT NULL, uri TEXT NOT NULL, alias TEXT NOT NULL, is_test INTEGER NOT NULL, "group" TEXT NOT NULL,
  extra TEXT NOT NULL, PRIMARY KEY (name, uri, alias, is_test));
CREATE TABLE asset_use (
  dag_id TEXT NOT NULL, version TEXT NOT NULL, role TEXT NOT NULL, name TEXT, uri TEXT, alias TEXT,
  "group" TEXT NOT NULL, extra TEXT NOT NULL, task_id TEXT, follows_links INTEGER NOT NULL);
CREATE INDEX asset_use_by_dag ON asset_use (dag_id, version, role);
CREATE TABLE asset_event (
  id BIGINT PRIMARY KEY, name TEXT NOT NULL, uri TEXT NOT NULL, "group" TEXT NOT NULL, asset_extra TEXT NOT NULL,
  extra TEXT NOT NULL, aliases TEXT NOT NULL, timestamp BIGINT NOT NULL, source_dag_id TEXT NOT NULL,
  source_run_id TEXT NOT NULL, source_task_id TEXT NOT NULL, source_map_index INTEGER NOT NULL,
  source_interval_start BIGINT, source_interval_end BIGINT, is_test INTEGER NOT NULL);
CREATE INDEX asset_event_by_name ON asset_event (name, id);
CREATE TABLE asset_queue (
  dag_id TEXT NOT NULL, name TEXT NOT NULL, uri TEXT NOT NULL, aliases TEXT NOT NULL, created_at BIGINT NOT NULL,
  PRIMARY KEY (dag_id, name, uri, aliases));
CREATE TABLE asset_delivery (
  dag_id TEXT NOT NULL, event_id BIGINT NOT NULL, run_id TEXT NOT NULL, PRIMARY KEY (dag_id, event_id));
CREATE INDEX asset_delivery_by_run ON asset_delivery (dag_id, run_id);
CREATE INDEX asset_delivery_by_event ON asset_delivery (event_id);

CREATE TABLE pool (
  name TEXT PRIMARY KEY, slots INTEGER NOT NULL, description TEXT NOT NULL, include_deferred INTEGER NOT NULL);
CREATE TABLE variable ("key" TEXT PRIMARY KEY, value TEXT NOT NULL, description TEXT);
CREATE TABLE connection (
  conn_id TEXT PRIMARY KEY, conn_type TEXT, description TEXT, host TEXT, login TEXT, password TEXT, "schema" TEXT,
  port INTEGER, extra TEXT);

CREATE TABLE account (
  username TEXT PRIMARY KEY, role TEXT NOT NULL, first_name TEXT NOT NULL, last_name TEXT NOT NULL, email TEXT NOT NULL,
  created_at BIGINT NOT NULL, password_hash TEXT NOT NULL);
CREATE TABLE token (
  digest TEXT PRIMARY KEY, username TEXT NOT NULL REFERENCES account ON DELETE CASCADE, expires_at BIGINT NOT NULL);
CREATE TABLE favorite (
  username TEXT NOT NULL REFERENCES account ON DELETE CASCADE, dag_id TEXT NOT NULL REFERENCES dag ON DELETE CASCADE,
  PRIMARY KEY (username, dag_id));
CREATE TABLE sign_in_attempt (username TEXT NOT NULL, address TEXT NOT NULL, made_at BIGINT NOT NULL);
CREATE TABLE event_log (
  id INTEGER PRIMARY KEY, logged_at BIGINT NOT NULL, event TEXT NOT NULL, owner TEXT NOT NULL, dag_id TEXT, run_id TEXT,
  task_id TEXT, map_index INTEGER, extra TEXT NOT NULL);
CREATE INDEX event_log_by_dag ON event_log (dag_id, id);
CREATE TABLE remark (
  dag_id TEXT NOT NULL, run_id TEXT NOT NULL, task_id TEXT NOT NULL, map_index INTEGER NOT NULL, note TEXT,
  triggered_by TEXT, username TEXT, PRIMARY KEY (dag_id, run_id, task_id, map_index),
  FOREIGN KEY (dag_id, run_id) REFERENCES run ON DELETE CASCADE);
CREATE TABLE change (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, dag_id TEXT NOT NULL, run_id TEXT NOT NULL);

CREATE TABLE remote_attempt (
  id TEXT PRIMARY KEY, queue TEXT NOT NULL, token_digest TEXT NOT NULL, worker TEXT, claim TEXT,
  beats BIGINT NOT NULL DEFAULT 0, log_bytes BIGINT NOT NULL DEFAULT 0, is_stopped INTEGER NOT NULL DEFAULT 0,
  has_ended INTEGER NOT NULL DEFAULT 0, is_unserved INTEGER NOT NULL DEFAULT 0, brief TEXT NOT NULL, result TEXT);
CREATE TABLE remote_part (
  id TEXT NOT NULL REFERENCES remote_attempt ON DELETE CASCADE, message TEXT NOT NULL, number INTEGER NOT NULL,
  text TEXT NOT NULL, PRIMARY KEY (id, message, number));

CREATE TABLE mailbox (id TEXT PRIMARY KEY, sent_at BIGINT NOT NULL, request TEXT NOT NULL, answer TEXT);
CREATE TABLE writer (token BIGINT NOT NULL);
INSERT INTO writer VALUES (0);
CREATE TABLE leader (
  id TEXT PRIMARY KEY, host TEXT NOT NULL, folder TEXT NOT NULL, folder_id TEXT NOT NULL, dags_folder TEXT NOT NULL);
)sql",
                                R"sql(
ALTER TABLE task_instance ADD COLUMN first_reschedule_date BIGINT;
ALTER TABLE past_try ADD COLUMN first_reschedule_date BIGINT;
ALTER TABLE asset_use ADD COLUMN after_event BIGINT NOT NULL DEFAULT 0;
UPDATE asset_use SET after_event = (
  SELECT coalesce(max(id), 0) FROM asset_event
  WHERE timestamp < (SELECT min(created_at) FROM dag_version WHERE dag_version.dag_id = asset_use.dag_id))
WHERE role = 'trigger';

CREATE TABLE dag_dialect (dag_id TEXT PRIMARY KEY, dialect INTEGER NOT NULL, is_assumed INTEGER NOT NULL);
INSERT INTO dag_dialect
  SELECT dag.dag_id, CAST(coalesce(document ->> 'dialect', '3') AS INTEGER), 0 FROM dag JOIN dag_version AS used
  ON used.dag_id = dag.dag_id AND used.version = coalesce((
    SELECT (SELECT dag_version FROM task_instance WHERE dag_id = run.dag_id AND run_id = run.run_id LIMIT 1)
    FROM run WHERE dag_id = dag.dag_id AND is_test = 0 ORDER BY position DESC LIMIT 1), dag.version)
  WHERE EXISTS (SELECT 1 FROM run WHERE dag_id = dag.dag_id AND is_test = 0);
CREATE TABLE airflow_import (dag_id TEXT PRIMARY KEY, last_run BIGINT NOT NULL);
-- Format 1 kept no record of imports, so a DAG that it was scheduling goes on whatever Airflow has.
INSERT INTO airflow_import SELECT DISTINCT dag_id, 9223372036854775807 FROM run WHERE run_type <> 'manual';
CREATE TABLE obstacle (attempt_id TEXT PRIMARY KEY, text TEXT NOT NULL);
CREATE TABLE kept_secret (id INTEGER PRIMARY KEY, reason TEXT NOT NULL, secrets TEXT NOT NULL);
ALTER TABLE task_instance ADD COLUMN ended_by TEXT;
ALTER TABLE past_try ADD COLUMN ended_by TEXT;
UPDATE task_instance SET ended_by = 'task_dropped' WHERE error = 'the DAG no longer has this task';
UPDATE task_instance SET ended_by = 'task_unmapped' WHERE error = 'the task is no longer mapped';
UPDATE task_instance SET ended_by = 'upstream' WHERE state = 'upstream_failed' AND error LIKE '% failed'
  OR state = 'skipped' AND (error LIKE '% upstream task% skipped' OR error LIKE '% setup% skipped');
-- NUMBER THE ROWS OF run

ALTER TABLE task_instance ADD COLUMN retry_decision TEXT;
ALTER TABLE past_try ADD COLUMN retry_decision TEXT;
ALTER TABLE run ADD COLUMN triggering_user_name TEXT;
UPDATE run SET triggering_user_name = (
  SELECT username FROM remark WHERE dag_id = run.dag_id AND run_id = run.run_id AND task_id = '')
WHERE run_type = 'manual';
ALTER TABLE remark DROP COLUMN username;
CREATE TABLE task_state (
  dag_id TEXT NOT NULL, run_id TEXT NOT NULL, task_id TEXT NOT NULL, map_index INTEGER NOT NULL, "key" TEXT NOT NULL,
  updated_at BIGINT NOT NULL, expires_at BIGINT, value TEXT NOT NULL,
  PRIMARY KEY (dag_id, run_id, task_id, map_index, "key"),
  FOREIGN KEY (dag_id, run_id) REFERENCES run ON DELETE CASCADE);
CREATE TABLE asset_state (
  name TEXT NOT NULL, uri TEXT NOT NULL, "key" TEXT NOT NULL, updated_at BIGINT NOT NULL, writer_kind TEXT NOT NULL,
  writer TEXT, value TEXT NOT NULL, PRIMARY KEY (name, uri, "key"));

ALTER TABLE run ADD COLUMN partition_key TEXT;
ALTER TABLE run ADD COLUMN partition_date BIGINT;
CREATE INDEX run_by_partition ON run (dag_id, partition_date) WHERE partition_date IS NOT NULL;
ALTER TABLE dag ADD COLUMN last_partition TEXT;
ALTER TABLE asset_event ADD COLUMN partition_key TEXT;
ALTER TABLE asset_event ADD COLUMN partition_date BIGINT;
CREATE TABLE unmapped_update (dag_id TEXT NOT NULL, event_id BIGINT NOT NULL, PRIMARY KEY (dag_id, event_id));
CREATE TABLE pending_partition (
  dag_id TEXT NOT NULL, partition_key TEXT NOT NULL, mappers TEXT NOT NULL, carried_date BIGINT, sources TEXT NOT NULL,
  event_ids TEXT NOT NULL, created_at BIGINT NOT NULL, PRIMARY KEY (dag_id, partition_key));
CREATE TABLE partition_delivery (
  dag_id TEXT NOT NULL, run_id TEXT NOT NULL, event_id BIGINT NOT NULL, PRIMARY KEY (dag_id, run_id, event_id),
  FOREIGN KEY (dag_id, run_id) REFERENCES run ON DELETE CASCADE);
CREATE INDEX partition_delivery_by_event ON partition_delivery (event_id);
)sql"};

/// "ETSN", which tells our files from other programs'.
constexpr int application_id = 0x4554534E;

/// 0 for a new database. One that is another program's is refused.
int schema_version(Database& database) {
  if (const auto& server = database.server()) {
    const Names tables =
        database.all<std::string>("SELECT tablename FROM pg_tables WHERE schemaname = ?", server->schema);
    if (tables.empty()) return 0;
    if (std::ranges::count(tables, "etesian_format") > 0)
      return database.first<int>("SELECT version FROM etesian_format").value();
    throw Failure(fmt::format("the schema '{}' holds another program's tables", server->schema),
                  "set [etesian] database_schema to a new name");
  }
  if (database.first<int>("SELECT 1 FROM sqlite_schema, pragma_application_id WHERE application_id <> ?",
                          application_id)) {
    throw Failure("the database file holds another program's tables", "move it away; etesian makes its own");
  }
  return database.first<int>("PRAGMA user_version").value_or(0);
}

void prepare_server(Database& database, const std::string& schema) {
  // Asked first, since a role that has been given a schema may have no right to make one.
  if (!database.first<int>("SELECT 1 FROM pg_namespace WHERE nspname = ?", schema)) {
    database.script(fmt::format(R"(CREATE SCHEMA "{}")", schema));
  }
  database.script(R"sql(
    CREATE TABLE etesian_format (version INTEGER NOT NULL);
    INSERT INTO etesian_format VALUES (0);
    CREATE FUNCTION json_each(list text) RETURNS TABLE (value text) LANGUAGE sql IMMUTABLE ROWS 5
      AS 'SELECT json_array_elements_text(CAST(list AS json))';
    CREATE FUNCTION json_member(document text, name text) RETURNS text LANGUAGE sql IMMUTABLE
      AS $$SELECT CAST(replace(document, '\u0000', '\ufffd') AS json) ->> name$$;
    CREATE OPERATOR ->> (LEFTARG = text, RIGHTARG = text, FUNCTION = json_member))sql");
}

}  // namespace

void migrate(Database& database, int default_pool_slots) {
  const int newest = migrations.size();
  if (schema_version(database) == newest) return;
  Transaction transaction(database);
  // Read again under the lock: another process may have got here first.
  const int found = schema_version(database);
  if (found > newest) {
    throw Failure(fmt::format("the database has format {}, and this etesian knows formats up to {}", found, newest),
                  "upgrade etesian, or restore a backup made by this release");
  }
  const auto& server = database.server();
  if (server && found == 0) prepare_server(database, server->schema);
  for (int step = found; step < newest; ++step) {
    database.script(server ? postgres_schema(migrations.at(step)) : migrations.at(step));
  }
  if (found == 0) database.put("pool", Pool{"default_pool", default_pool_slots, "Default pool"});
  database.script(server ? fmt::format("UPDATE etesian_format SET version = {}", newest)
                         : fmt::format("PRAGMA user_version = {}; PRAGMA application_id = {}", newest, application_id));
  transaction.commit();
}

}  // namespace etesian
