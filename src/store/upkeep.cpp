#include "store/upkeep.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <set>
#include <span>
#include <thread>

#include "base/text.hpp"
#include "store/database.hpp"

namespace etesian {
namespace {

constexpr std::array tables_of_a_run{"run",      "task_instance", "past_try", "xcom",      "callback",
                                     "rendered", "remark",        "approval", "task_state"};

constexpr const char* run_is_settled = R"sql(
  run.state IN ('success', 'failed')
  AND NOT EXISTS (SELECT 1 FROM task_instance t
                  WHERE t.dag_id = run.dag_id AND t.run_id = run.run_id AND t.attempt_id IS NOT NULL)
  AND NOT EXISTS (SELECT 1 FROM callback c
                  WHERE c.dag_id = run.dag_id AND c.run_id = run.run_id AND c.state IN ('pending', 'running')))sql";

/// A DAG that fails to load still counts, since its assets' state is needed again once it is mended.
constexpr const char* is_orphaned_state = R"sql(
  updated_at < ?
  AND NOT EXISTS (SELECT 1 FROM asset_use used JOIN dag USING (dag_id, version)
                  WHERE used.name = asset_state.name AND used.uri = asset_state.uri)
  AND NOT EXISTS (SELECT 1 FROM asset_link link WHERE link.name = asset_state.name AND link.uri = asset_state.uri))sql";

/// SQLite would create the file readable by everyone, and it holds XComs or passwords.
Descriptor create_private_file(const Path& path) { return open_file(path, O_WRONLY | O_CREAT | O_EXCL, 0600); }

/// Calls `copy` with what the names of the archive's tables start with, in one transaction.
template <class Copy>
void write_archive(Database& database, const std::string& archive, Copy copy) {
  if (!database.server()) {
    if (!std::filesystem::exists(archive)) create_private_file(archive);
    database.execute("ATTACH ? AS archive", archive);
  }
  // Not an immediate transaction, which would lock the main file too.
  database.execute("BEGIN");
  copy(database.server() ? archive : "archive.");
  database.execute("COMMIT");
  if (!database.server()) database.execute("DETACH archive");
}

void archive_runs(Database& database, const std::string& prefix, std::span<const RunKey> runs) {
  for (const char* table : tables_of_a_run) {
    database.script(fmt::format("CREATE TABLE IF NOT EXISTS {0}{1} AS SELECT * FROM {1} LIMIT 0", prefix, table));
    for (const RunKey& run : runs) {
      database.execute(
          fmt::format("INSERT INTO {0}{1} SELECT * FROM {1} WHERE dag_id = ? AND run_id = ?", prefix, table),
          run.dag_id, run.run_id);
    }
  }
}

void archive_rows(Database& database, const std::string& archive, const char* table, const char* condition,
                  Instant before) {
  write_archive(database, archive, [&](const std::string& prefix) {
    database.script(fmt::format("CREATE TABLE IF NOT EXISTS {0}{1} AS SELECT * FROM {1} LIMIT 0", prefix, table));
    database.execute(fmt::format("INSERT INTO {0}{1} SELECT * FROM {1} WHERE {2}", prefix, table, condition), before);
  });
}

template <class Key, class Delete>
long long delete_in_batches(Database& database, const std::vector<Key>& keys, size_t batch_size, Delete delete_one) {
  long long deleted = 0;
  for (size_t first = 0; first < keys.size(); first += batch_size) {
    // SQLite's lock has no queue, so without a gap the service would not get a turn.
    if (first > 0) std::this_thread::sleep_for(std::chrono::milliseconds(25));
    Transaction transaction(database);
    for (const Key& key : std::span(keys).subspan(first, std::min(batch_size, keys.size() - first)))
      deleted += delete_one(key);
    transaction.commit();
  }
  return deleted;
}

}  // namespace

/// A backfilled run of a date that the schedule has yet to reach is kept, or catchup would run that date again.
std::vector<RunKey> cleanable_runs(Store& store, Instant before) {
  return store.database().all<RunKey>(fmt::format(R"sql(run
    WHERE coalesce(start_date, created_at) < ? AND {} AND (dag_id, run_id) NOT IN (
      SELECT dag_id, run_id FROM (
        SELECT dag_id, run_id, on_demand, lead(state) OVER (PARTITION BY dag_id ORDER BY position, run_id) AS next,
               lead(state, 1, 'none') OVER (PARTITION BY dag_id, on_demand ORDER BY position) AS next_alike
        FROM (SELECT dag_id, run_id, state, position,
                     run_type IN ('manual', 'operator_triggered', 'asset_materialization') AS on_demand
              FROM run WHERE is_test = 0) AS real_runs) AS neighbours
      WHERE next IN ('queued', 'running') OR (NOT on_demand AND next_alike IN ('none', 'queued', 'running')))
      AND NOT (run_type = 'backfill' AND NOT EXISTS (
        SELECT 1 FROM dag WHERE dag.dag_id = run.dag_id AND dag.last_interval_start >= run.position))
    ORDER BY dag_id, position)sql",
                                                  run_is_settled),
                                      before);
}

long long clean_runs(Store& store, const std::vector<RunKey>& runs, const std::optional<std::string>& archive,
                     size_t batch_size) {
  Database& database = store.database();
  if (archive)
    write_archive(database, *archive, [&](const std::string& prefix) { archive_runs(database, prefix, runs); });
  return delete_in_batches(database, runs, batch_size, [&](const RunKey& run) {
    return database.execute(fmt::format("DELETE FROM run WHERE dag_id = ? AND run_id = ? AND {}", run_is_settled),
                            run.dag_id, run.run_id);
  });
}

std::vector<long long> cleanable_asset_events(Store& store, Instant before, const std::vector<RunKey>& doomed) {
  const std::set<RunKey> gone(doomed.begin(), doomed.end());
  std::set<long long> needed;
  for (const char* rows : {"asset_delivery JOIN run USING (dag_id, run_id)", "partition_delivery"}) {
    for (const AssetDelivery& delivery : store.database().all<AssetDelivery>(rows)) {
      if (!gone.contains({delivery.dag_id, delivery.run_id})) needed.insert(delivery.event_id);
    }
  }
  for (const UnmappedUpdate& update : store.database().all<UnmappedUpdate>("unmapped_update"))
    needed.insert(update.event_id);
  for (const PendingPartition& partition : store.database().all<PendingPartition>("pending_partition")) {
    needed.insert(partition.event_ids.begin(), partition.event_ids.end());
  }
  for (const std::string& dag_id : store.database().all<std::string>("SELECT DISTINCT dag_id FROM asset_queue")) {
    for (const AssetEvent& event : store.undelivered_asset_events(dag_id)) needed.insert(event.id);
  }
  auto ids = store.database().all<long long>(
      "SELECT id FROM asset_event WHERE timestamp < ? AND id < (SELECT max(id) FROM asset_event) ORDER BY id", before);
  std::erase_if(ids, [&](long long id) { return needed.contains(id); });
  return ids;
}

long long clean_asset_events(Store& store, const std::vector<long long>& ids, const std::optional<std::string>& archive,
                             size_t batch_size) {
  Database& database = store.database();
  const auto copy = [&](const std::string& prefix) {
    database.script(fmt::format("CREATE TABLE {}asset_event AS SELECT * FROM asset_event LIMIT 0", prefix));
    for (const long long id : ids) {
      database.execute(fmt::format("INSERT INTO {}asset_event SELECT * FROM asset_event WHERE id = ?", prefix), id);
    }
  };
  if (archive) write_archive(database, *archive, copy);
  return delete_in_batches(database, ids, batch_size, [&](long long id) {
    // A DAG's last delivery marks where its next run's events begin, so it stays.
    database.execute(
        "DELETE FROM asset_delivery WHERE event_id = ?1 AND EXISTS (SELECT 1 FROM asset_delivery later"
        " WHERE later.dag_id = asset_delivery.dag_id AND later.event_id > ?1)",
        id);
    return database.execute("DELETE FROM asset_event WHERE id = ?", id);
  });
}

std::vector<TaskStateEntry> expired_task_state(Store& store, Instant before) {
  return store.database().all<TaskStateEntry>(
      R"((SELECT dag_id, run_id, task_id, map_index, "key", '' AS value, updated_at, expires_at FROM task_state
          WHERE expires_at < ?) AS expired ORDER BY dag_id, run_id, task_id, map_index, "key")",
      before);
}

long long clean_task_state(Store& store, Instant before, const std::optional<std::string>& archive, size_t batch_size) {
  Database& database = store.database();
  if (archive) archive_rows(database, *archive, "task_state", "expires_at < ?", before);
  return delete_in_batches(database, expired_task_state(store, before), batch_size, [&](const TaskStateEntry& entry) {
    // A task may have set it again meanwhile.
    return database.execute(R"(DELETE FROM task_state WHERE dag_id = ? AND run_id = ? AND task_id = ? AND map_index = ?
                               AND "key" = ? AND expires_at < ?)",
                            entry.dag_id, entry.run_id, entry.task_id, entry.map_index, entry.key, before);
  });
}

long long count_orphaned_asset_state(Store& store, Instant before) {
  return store.database()
      .first<long long>(fmt::format("SELECT count(*) FROM asset_state WHERE {}", is_orphaned_state), before)
      .value();
}

long long clean_asset_state(Store& store, Instant before, const std::optional<std::string>& archive) {
  if (archive) archive_rows(store.database(), *archive, "asset_state", is_orphaned_state, before);
  return store.database().execute(fmt::format("DELETE FROM asset_state WHERE {}", is_orphaned_state), before);
}

void check_for_damage(Store& store) {
  Database& database = store.database();
  if (database.server()) return;
  const std::string verdict = database.first<std::string>("PRAGMA quick_check(1)").value();
  if (verdict == "ok") return;
  throw Failure(Diagnostic{.where = {database.first<std::string>("SELECT file FROM pragma_database_list").value()},
                           .cause = "the database is damaged",
                           .fix = "restore a backup; etesian will not overwrite the file",
                           .detail = verdict});
}

void back_up(Store& store, const Path& target) {
  const Path draft = fmt::format("{}.{}.part", std::filesystem::absolute(target).string(), random_id());
  const Descriptor file = create_private_file(draft);
  try {
    store.database().execute("VACUUM INTO ?", draft.string());
    if (fsync(file.get()) != 0 || rename(draft.c_str(), target.c_str()) != 0)
      fail_with_errno("write " + target.string());
  } catch (const Failure&) {
    unlink(draft.c_str());
    throw;
  }
  if (fsync(open_file(draft.parent_path(), O_RDONLY).get()) != 0) fail_with_errno("write " + target.string());
}

}  // namespace etesian
