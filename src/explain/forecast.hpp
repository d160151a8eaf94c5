#pragma once

#include <deque>

#include "core/history.hpp"

namespace etesian {

/// A plan's simulated History, in memory. Each DAG's scheduled runs up to its last interval count as having succeeded.
class Forecast final : public History {
 public:
  struct Entry {
    Run run;
    std::map<std::pair<std::string, int>, TaskInstance> tasks;
    const Dag* dag = nullptr;
  };
  /// A run, or a task of it if `task` is set. Records never move.
  struct Touch {
    Entry* entry = nullptr;
    const TaskInstance* task = nullptr;
  };

  /// `present` gives the pools and the definitions of assets.
  explicit Forecast(History& present) : present_(present) {}

  void add_dag(DagPtr dag, DagStatus status);
  void apply(Changes&& changes);
  /// The runs that have changed since the last call, and the tasks that have changed to a state other than none.
  [[nodiscard]] std::vector<Touch> take_touches() { return std::exchange(touches_, {}); }
  /// In the order that they were made.
  [[nodiscard]] std::deque<Entry>& entries() { return entries_; }
  [[nodiscard]] Entry* find(const std::string& dag_id, const std::string& run_id);

  std::vector<DagStatus> dag_statuses() override;
  std::optional<DagStatus> dag_status(const std::string& dag_id) override;
  DagPtr dag(const std::string& dag_id) override;
  std::optional<Run> run(const RunKey& key) override;
  std::optional<Run> run_at(const std::string& dag_id, Instant logical_date) override;
  std::optional<Run> run_from(const std::string&) override { return std::nullopt; }
  std::optional<Run> run_before(const Run& run, Predecessors which) override;
  std::vector<Run> latest_runs(const std::string& dag_id, int limit) override;
  /// Scheduled runs fall due in the order of their dates.
  std::vector<Run> last_due_runs(const std::string& dag_id, int limit) override { return latest_runs(dag_id, limit); }
  std::vector<Run> queued_runs(const std::string& dag_id, const Backfill* backfill, int limit) override;
  std::vector<RunKey> live_runs() override { return {}; }
  std::vector<TaskInstance> tasks(const RunKey& key) override;
  std::optional<TaskInstance> task(const RunKey& key, const std::string& task_id) override;
  std::optional<TaskInstance> instance(const RunKey& key, const std::string& task_id, int map_index) override;
  std::optional<Approval> approval(const TaskInstance&) override { return std::nullopt; }
  std::vector<TaskState> states_of(const RunKey& key, const std::string& task_id) override;
  /// No DAG is edited during a forecast.
  std::optional<Names> followed_by(const TaskInstance&) override { return std::nullopt; }
  long long count_results(const RunKey& run, const std::string& task_id, const std::string& key) override;
  bool has_task_before(const std::string& dag_id, const std::string& task_id, Instant logical_date) override;
  std::vector<Pool> pools() override { return present_.pools(); }
  std::optional<Backfill> backfill(long long) override { return std::nullopt; }
  long long last_backfill_id() override { return 0; }
  std::vector<Backfill> unfinished_backfills(const std::string&) override { return {}; }
  std::optional<Callback> callback(const std::string&) override { return std::nullopt; }
  std::vector<Callback> unfinished_callbacks() override { return {}; }
  std::optional<DeadlineTimer> earliest_deadline_timer() override { return std::nullopt; }
  std::vector<DeadlineTimer> deadline_timers(const RunKey&) override { return {}; }
  Names linked_aliases(const AssetEvent& event) override { return present_.linked_aliases(event); }
  std::optional<AssetRef> defined_asset(const AssetRef& ref) override { return present_.defined_asset(ref); }
  Names asset_consumers(const AssetEvent& event) override;
  long long last_asset_event_id() override { return last_event_id_; }
  std::vector<QueuedAsset> queued_assets(const std::string& dag_id) override { return dags_.at(dag_id).queue; }
  std::vector<AssetEvent> undelivered_asset_events(const std::string& dag_id) override {
    return dags_.at(dag_id).events;
  }
  /// A plan runs no partition mappers.
  std::vector<AssetEvent> unmapped_updates(const std::string&, int) override { return {}; }
  std::optional<PendingPartition> pending_partition(const std::string&, const std::string&) override {
    return std::nullopt;
  }
  std::vector<PendingPartition> pending_partitions(const std::string&) override { return {}; }
  std::vector<Run> runs_of_partition(const std::string&, Instant) override { return {}; }

 private:
  using Place = std::pair<Instant, std::string>;
  struct DagRecords {
    DagPtr dag;
    DagStatus status;
    std::optional<Interval> settled;
    std::unordered_map<std::string, Entry*> by_id;
    std::map<Place, Entry*> in_order, queued;
    std::vector<QueuedAsset> queue;
    std::vector<AssetEvent> events;
  };

  void put(Run run);

  History& present_;
  std::unordered_map<std::string, DagRecords> dags_;
  std::deque<Entry> entries_;
  std::vector<Touch> touches_;
  /// Most searches are for the same run as the one before.
  Entry* last_found_ = nullptr;
  std::vector<std::pair<AssetRef, std::string>> consumers_;
  long long last_event_id_ = 0;
};

}  // namespace etesian
