#include "store/upkeep.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <span>
#include <thread>

#include "base/text.hpp"

namespace etesian {
namespace {

constexpr std::array tables_of_a_run{"run", "task_instance", "past_try", "xcom", "callback"};

constexpr const char* run_is_settled = R"sql(
  run.state IN ('success', 'failed')
  AND NOT EXISTS (SELECT 1 FROM task_instance t
                  WHERE t.dag_id = run.dag_id AND t.run_id = run.run_id AND t.attempt_id IS NOT NULL)
  AND NOT EXISTS (SELECT 1 FROM callback c
                  WHERE c.dag_id = run.dag_id AND c.run_id = run.run_id AND c.state IN ('pending', 'running')))sql";

/// SQLite would create the file readable by everyone, and it holds XComs or passwords.
Descriptor create_private_file(const Path& path) { return open_file(path, O_WRONLY | O_CREAT | O_EXCL, 0600); }

void archive_runs(Database& database, std::span<const RunKey> runs) {
  // Not an immediate transaction, which would lock the main file too.
  database.execute("BEGIN");
  for (const char* table : tables_of_a_run) {
    database.script(fmt::format("CREATE TABLE IF NOT EXISTS archive.{0} AS SELECT * FROM main.{0} LIMIT 0", table));
    for (const RunKey& run : runs) {
      database.execute(
          fmt::format("INSERT INTO archive.{0} SELECT * FROM main.{0} WHERE dag_id = ? AND run_id = ?", table),
          run.dag_id, run.run_id);
    }
  }
  database.execute("COMMIT");
}

}  // namespace

std::vector<RunKey> cleanable_runs(Store& store, Instant before) {
  return store.database().all<RunKey>(fmt::format(R"sql(run
    WHERE coalesce(start_date, created_at) < ? AND {} AND (dag_id, run_id) NOT IN (
      SELECT dag_id, run_id FROM (
        SELECT dag_id, run_id, run_type, lead(state) OVER (PARTITION BY dag_id ORDER BY position, run_id) AS next,
               lead(state, 1, 'none') OVER (PARTITION BY dag_id, run_type = 'manual' ORDER BY position) AS next_alike
        FROM run WHERE NOT is_test)
      WHERE next IN ('queued', 'running') OR (run_type <> 'manual' AND next_alike IN ('none', 'queued', 'running')))
    ORDER BY dag_id, position)sql",
                                                  run_is_settled),
                                      before);
}

long long clean_runs(Store& store, const std::vector<RunKey>& runs, const std::optional<Path>& archive,
                     size_t batch_size) {
  Database& database = store.database();
  if (archive) {
    create_private_file(*archive);
    database.execute("ATTACH ? AS archive", archive->string());
    archive_runs(database, runs);
    database.execute("DETACH archive");
  }
  long long deleted = 0;
  for (size_t first = 0; first < runs.size(); first += batch_size) {
    // SQLite's lock has no queue, so without a gap the service would not get a turn.
    if (first > 0) std::this_thread::sleep_for(std::chrono::milliseconds(25));
    Transaction transaction(database);
    for (const RunKey& run : std::span(runs).subspan(first, std::min(batch_size, runs.size() - first))) {
      deleted += database.execute(fmt::format("DELETE FROM run WHERE dag_id = ? AND run_id = ? AND {}", run_is_settled),
                                  run.dag_id, run.run_id);
    }
    transaction.commit();
  }
  return deleted;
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
