#pragma once

#include <functional>
#include <variant>

#include "core/history.hpp"

// What people and tasks can ask for. Commands are stored as JSON until they are answered.
namespace etesian {

/// Answers with the Run. The conf must already have passed the DAG's params.
struct TriggerRun {
  std::string dag_id;
  std::optional<std::string> run_id;
  /// Without one, a dialect 2 run takes the present time and a dialect 3 run has none.
  std::optional<Instant> logical_date;
  /// Now, if not given.
  std::optional<Instant> run_after;
  std::string conf = "{}";
  /// Clear a run that already exists, instead of refusing.
  bool reset = false;
  bool fail_if_paused = false;
  std::optional<std::string> origin;
  /// Both or neither. They replace the interval that the timetable infers.
  std::optional<Instant> data_interval_start, data_interval_end;
  /// A custom timetable's interval and id for the run. Such a DAG needs it.
  std::optional<ScheduledRun> inferred;
  /// From a SubDagOperator. The run is a scheduled one, and one that exists is taken, and resumed if it has failed.
  bool for_parent = false;
  std::optional<std::string> triggering_user_name;
  /// One for which `is_on_demand` holds.
  RunType run_type = RunType::Manual;
  /// If the DAG is partitioned, `inferred` must give the date of this partition.
  std::optional<std::string> partition_key;
};
BOOST_DESCRIBE_STRUCT(TriggerRun, (),
                      (dag_id, run_id, logical_date, run_after, conf, reset, fail_if_paused, origin,
                       data_interval_start, data_interval_end, inferred, for_parent, triggering_user_name, run_type,
                       partition_key))

struct SetPaused {
  std::string dag_id;
  bool paused = true;
};
BOOST_DESCRIBE_STRUCT(SetPaused, (), (dag_id, paused))

/// Forgets a DAG and all its history. It is refused while a task runs.
struct DeleteDag {
  std::string dag_id;
};
BOOST_DESCRIBE_STRUCT(DeleteDag, (), (dag_id))

/// Forgets a run. It is refused while the run, one of its tasks or a callback is going on.
struct DeleteRun {
  RunKey run;
  /// A run that is going on is deleted too, if none of its tasks has a process.
  bool even_if_running = false;
};
BOOST_DESCRIBE_STRUCT(DeleteRun, (), (run, even_if_running))

struct Selection {
  RunKey run;
  Names task_ids;
  /// For clearing: only the instances in these states, if any are given.
  std::vector<TaskState> states;
  /// Only the instances with these indexes, if any are given.
  std::vector<int> map_indexes;

  [[nodiscard]] bool has_index(int index) const {
    return map_indexes.empty() || std::ranges::count(map_indexes, index) > 0;
  }
};
BOOST_DESCRIBE_STRUCT(Selection, (), (run, task_ids, states, map_indexes))

/// Stops the tasks if they run, and has them run again. Answers with their number.
struct ClearTasks {
  std::vector<Selection> selections;
  /// Leaves the runs as they are, so a finished one stays finished.
  bool alone = false;
};
BOOST_DESCRIBE_STRUCT(ClearTasks, (), (selections, alone))

/// Clears a run's failed tasks, and those that could not run because of them. Answers with their labels.
struct ResumeRun {
  RunKey run;
};
BOOST_DESCRIBE_STRUCT(ResumeRun, (), (run))

struct Mark {
  Selection selection;
  TaskState state = TaskState::Success;
};
BOOST_DESCRIBE_STRUCT(Mark, (), (selection, state))

/// Sets success, failed or skipped. As in Airflow, the other failed and upstream_failed tasks below are cleared: in a
/// mapped group, those with the same index.
struct MarkTasks {
  std::vector<Mark> marks;
  /// As Airflow's `set_state`: no other task changes, nor the run, and the state may also be upstream_failed.
  bool alone = false;
};
BOOST_DESCRIBE_STRUCT(MarkTasks, (), (marks, alone))

/// The tasks that are under way take the run's state, and other unfinished ones are skipped; but in dialect 2 success
/// marks every task so. Teardowns still run. Queued changes no task.
struct MarkRun {
  RunKey run;
  RunState state = RunState::Success;
  /// As Airflow's `set_state`: no task changes. Those that have a process go on to their end, and no other starts.
  bool alone = false;
};
BOOST_DESCRIBE_STRUCT(MarkRun, (), (run, state, alone))

/// Answers with {"id": N, "runs": [Run, ...]}. The backfill's id and creation time are filled in.
struct CreateBackfill {
  Backfill backfill;
  bool dry_run = false;
  /// A custom timetable's runs between its dates. Such a DAG needs them.
  std::optional<std::vector<ScheduledRun>> runs;
  std::optional<std::string> triggering_user_name;
};
BOOST_DESCRIBE_STRUCT(CreateBackfill, (), (backfill, dry_run, runs, triggering_user_name))
constexpr size_t most_backfill_runs = 100'000;

struct PauseBackfill {
  long long id = 0;
  bool paused = true;
};
BOOST_DESCRIBE_STRUCT(PauseBackfill, (), (id, paused))

/// Fails its queued runs. Those that are running finish.
struct CancelBackfill {
  long long id = 0;
};
BOOST_DESCRIBE_STRUCT(CancelBackfill, (), (id))

struct SetPools {
  std::vector<Pool> pools;
};
BOOST_DESCRIBE_STRUCT(SetPools, (), (pools))

struct DeletePool {
  std::string name;
};
BOOST_DESCRIBE_STRUCT(DeletePool, (), (name))

/// Runs a failed callback again.
struct RetryCallback {
  std::string id;
};
BOOST_DESCRIBE_STRUCT(RetryCallback, (), (id))

/// Updates an asset from outside any task. Answers with the AssetEvent.
struct RecordAssetEvent {
  std::string name, uri;
  /// JSON text.
  std::string extra = "{}";
  std::optional<std::string> partition_key;
};
BOOST_DESCRIBE_STRUCT(RecordAssetEvent, (), (name, uri, extra, partition_key))

/// Takes updates out of DAGs' queues, so that they no longer count towards a run.
struct DropQueuedAssets {
  std::vector<QueuedAsset> queued;
};
BOOST_DESCRIBE_STRUCT(DropQueuedAssets, (), (queued))

/// Takes the partition key and date from runs of one DAG. A schedule then counts those runs as not made.
struct ClearPartitions {
  std::vector<RunKey> runs;
  bool clears_tasks = false;
};
BOOST_DESCRIBE_STRUCT(ClearPartitions, (), (runs, clears_tasks))

/// A queued command is stored by its index in this variant, so new ones go at the end.
using Command = std::variant<TriggerRun, SetPaused, DeleteDag, ClearTasks, ResumeRun, MarkTasks, MarkRun,
                             CreateBackfill, PauseBackfill, CancelBackfill, SetPools, DeletePool, RetryCallback,
                             DeleteRun, AnswerApproval, RecordAssetEvent, DropQueuedAssets, ClearPartitions>;

[[nodiscard]] std::string encode(const Command& command);
[[nodiscard]] Command decode_command(std::string_view text);

struct Answer {
  Json value;
  std::optional<Diagnostic> refusal;
  /// For programs: `dag_not_found`, `run_exists`, `dag_paused`, `bad_conf` or `refused`.
  std::string code;
};
BOOST_DESCRIBE_STRUCT(Answer, (), (value, refusal, code))

struct Decision {
  Changes changes;
  Answer answer;
};

/// Why the id of a run that is triggered is not allowed. It stands in for the usual rule, which is of ASCII letters.
using RunIdRule = std::function<std::optional<Diagnostic>(const std::string&)>;

/// Works on stored records alone, so it is the same with the service up or down. A refusal changes nothing.
[[nodiscard]] Decision decide(const Command& command, History& history, Instant now, const RunIdRule& run_ids = {});

}  // namespace etesian
