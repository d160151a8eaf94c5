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

constexpr std::array tables_of_a_run{"run",      "task_instance", "past_try", "xcom",
                                     "callback", "rendered",      "remark",   "approval"};

constexpr const char* run_is_settled = R"sql(
  run.state IN ('success', 'failed')
  AND NOT EXISTS (SELECT 1 FROM task_instance t
                  WHERE t.dag_id = run.dag_id AND t.run_id = run.run_id AND t.attempt_id IS NOT NULL)
  AND NOT EXISTS (SELECT 1 FROM callback c
                  WHERE c.dag_id = run.dag_id AND c.run_id = run.run_id AND c.state IN ('pending', 'running')))sql";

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
    database.script(fmt::format("CREATE TABLE {0}{1} AS SELECT * FROM {1} LIMIT 0", prefix, table));
    for (const RunKey& run : runs) {
      database.execute(
          fmt::format("INSERT INTO {0}{1} SELECT * FROM {1} WHERE dag_id = ? AND run_id = ?", prefix, table),
          run.dag_id, run.run_id);
    }
  }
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
        SELECT dag_id, run_id, run_type, lead(state) OVER (PARTITION BY dag_id ORDER BY position, run_id) AS next,
               lead(state, 1, 'none') OVER (PARTITION BY dag_id, run_type = 'manual' ORDER BY position) AS next_alike
        FROM run WHERE is_test = 0) AS neighbours
      WHERE next IN ('queued', 'running') OR (run_type <> 'manual' AND next_alike IN ('none', 'queued', 'running')))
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
  for (const AssetDelivery& delivery :
       store.database().all<AssetDelivery>("asset_delivery JOIN run USING (dag_id, run_id)")) {
    if (!gone.contains({delivery.dag_id, delivery.run_id})) needed.insert(delivery.event_id);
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
