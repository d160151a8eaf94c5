#pragma once

#include "core/records.hpp"

namespace etesian {

/// Which runs count as "the one before".
enum class Predecessors { Any, WithLogicalDate, NotManual };

/// The core's read-only view of what is stored. It must reflect every change that the core has handed out.
class History {
 public:
  virtual ~History() = default;

  virtual std::vector<DagStatus> dag_statuses() = 0;
  virtual std::optional<DagStatus> dag_status(const std::string& dag_id) = 0;
  /// The newest version, active or not; null for an unknown id.
  virtual DagPtr dag(const std::string& dag_id) = 0;

  virtual std::optional<Run> run(const RunKey& key) = 0;
  virtual std::optional<Run> run_at(const std::string& dag_id, Instant logical_date) = 0;
  virtual std::optional<Run> run_from(const std::string& origin) = 0;
  virtual std::optional<Run> run_before(const Run& run, Predecessors which) = 0;
  /// The latest first.
  virtual std::vector<Run> latest_runs(const std::string& dag_id, int limit) = 0;
  /// The same by `run_after`, so a run that is triggered today for an old date is the latest.
  virtual std::vector<Run> last_due_runs(const std::string& dag_id, int limit) = 0;
  /// The queued runs of a backfill, or else those outside any. The earliest come first, unless it runs backwards.
  virtual std::vector<Run> queued_runs(const std::string& dag_id, const Backfill* backfill, int limit) = 0;
  /// Runs that are running, or that still have a process.
  virtual std::vector<RunKey> live_runs() = 0;

  virtual std::vector<TaskInstance> tasks(const RunKey& key) = 0;
  /// For a mapped task, the instance that speaks for all: a failed one, else an unfinished one, else one that
  /// succeeded.
  virtual std::optional<TaskInstance> task(const RunKey& key, const std::string& task_id) = 0;
  virtual std::optional<TaskInstance> instance(const RunKey& key, const std::string& task_id, int map_index) = 0;
  /// The states that a task's instances are in, perhaps with repeats.
  virtual std::vector<TaskState> states_of(const RunKey& key, const std::string& task_id) = 0;
  virtual std::optional<Approval> approval(const TaskInstance& task) = 0;
  /// How many of a mapped task's instances have an XCom with this key.
  virtual long long count_results(const RunKey& run, const std::string& task_id, const std::string& key) = 0;
  /// The children that a branch chose; nothing for any other task.
  virtual std::optional<Names> followed_by(const TaskInstance& task) = 0;
  virtual bool has_task_before(const std::string& dag_id, const std::string& task_id, Instant logical_date) = 0;

  virtual std::vector<Pool> pools() = 0;
  virtual std::optional<Backfill> backfill(long long id) = 0;
  virtual long long last_backfill_id() = 0;
  virtual std::vector<Backfill> unfinished_backfills(const std::string& dag_id) = 0;
  virtual std::optional<Callback> callback(const std::string& id) = 0;
  /// Those of tasks first, then the oldest.
  virtual std::vector<Callback> unfinished_callbacks() = 0;
  virtual std::optional<DeadlineTimer> earliest_deadline_timer() = 0;
  virtual std::vector<DeadlineTimer> deadline_timers(const RunKey& key) = 0;

  virtual std::optional<AssetRef> defined_asset(const AssetRef& ref) = 0;
  /// The unpaused DAGs whose conditions name the event's asset, or one of its aliases.
  virtual Names asset_consumers(const AssetEvent& event) = 0;
  /// Every alias that the event's asset has ever been sent through, by this event too. Sorted.
  virtual Names linked_aliases(const AssetEvent& event) = 0;
  virtual long long last_asset_event_id() = 0;
  virtual std::vector<QueuedAsset> queued_assets(const std::string& dag_id) = 0;
  /// The events that the DAG's condition names, since the last that one of its runs took. The oldest first.
  virtual std::vector<AssetEvent> undelivered_asset_events(const std::string& dag_id) = 0;

  /// The oldest first. `limit` may be -1, and is exceeded so as not to part the events of one task.
  virtual std::vector<AssetEvent> unmapped_updates(const std::string& dag_id, int limit) = 0;
  virtual std::optional<PendingPartition> pending_partition(const std::string& dag_id, const std::string& key) = 0;
  /// The oldest first.
  virtual std::vector<PendingPartition> pending_partitions(const std::string& dag_id) = 0;
  virtual std::vector<Run> runs_of_partition(const std::string& dag_id, Instant date) = 0;
};

}  // namespace etesian
