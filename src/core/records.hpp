#pragma once

#include "core/approval_records.hpp"
#include "core/asset_records.hpp"
#include "core/partition_records.hpp"
#include "dag/dag.hpp"

// What the store keeps about runs. Each struct is a row, and each member a column.
namespace etesian {

enum class TaskState {
  None,
  Scheduled,
  /// etesian never stores this: a task goes from scheduled to running. Sensors may still name it.
  Queued,
  Running,
  /// Cleared while it ran, and waiting for that attempt to end.
  Restarting,
  UpForRetry,
  UpForReschedule,
  Deferred,
  Success,
  Failed,
  Skipped,
  UpstreamFailed,
  Removed,
};
constexpr auto names_of(TaskState) {
  return std::to_array<std::string_view>({"none", "scheduled", "queued", "running", "restarting", "up_for_retry",
                                          "up_for_reschedule", "deferred", "success", "failed", "skipped",
                                          "upstream_failed", "removed"});
}
constexpr bool is_finished(TaskState state) { return state >= TaskState::Success; }
constexpr bool is_failure(TaskState state) { return state == TaskState::Failed || state == TaskState::UpstreamFailed; }

enum class RunState { Queued, Running, Success, Failed };
constexpr auto names_of(RunState) {
  return std::to_array<std::string_view>({"queued", "running", "success", "failed"});
}
constexpr bool is_finished(RunState state) { return state >= RunState::Success; }

/// AssetTriggered and DatasetTriggered differ only in the name that each dialect knows. In dialect 2 the last two are
/// Manual.
enum class RunType {
  Scheduled,
  Manual,
  Backfill,
  AssetTriggered,
  DatasetTriggered,
  OperatorTriggered,
  Materialization
};
constexpr auto names_of(RunType) {
  return std::to_array<std::string_view>({"scheduled", "manual", "backfill", "asset_triggered", "dataset_triggered",
                                          "operator_triggered", "asset_materialization"});
}
/// Whether a person or a task asks for such a run, and no schedule.
constexpr bool is_on_demand(RunType type) { return type == RunType::Manual || type >= RunType::OperatorTriggered; }
[[nodiscard]] inline bool allows_runs(const Dag& dag, RunType type) {
  return dag.allowed_run_types.empty() || std::ranges::count(dag.allowed_run_types, name_of(type)) > 0;
}

struct RunKey {
  std::string dag_id, run_id;

  auto operator<=>(const RunKey&) const = default;
};
BOOST_DESCRIBE_STRUCT(RunKey, (), (dag_id, run_id))

struct Run {
  std::string dag_id, run_id;
  RunType run_type = RunType::Manual;
  RunState state = RunState::Queued;
  std::optional<Instant> logical_date, data_interval_start, data_interval_end;
  Instant run_after, created_at;
  std::optional<Instant> start_date, end_date;
  /// JSON text.
  std::string conf = "{}";
  int clear_number = 0;
  std::optional<long long> backfill_id;
  /// Made by `dags test`. The service never sees it.
  bool is_test = false;
  /// Names the request of the task that triggered it, so that a request repeated after a crash makes no second run.
  std::optional<std::string> origin;
  /// Why it ended, in the words that Airflow gives a DAG's callbacks.
  std::string reason;
  /// Who asked for it. A run that a task triggers takes that of the task's run.
  std::optional<std::string> triggering_user_name;
  std::optional<std::string> partition_key;
  std::optional<Instant> partition_date;

  [[nodiscard]] RunKey key() const { return {dag_id, run_id}; }
  /// Its place among the DAG's runs.
  [[nodiscard]] Instant position() const { return logical_date.value_or(run_after); }
  [[nodiscard]] std::optional<Interval> interval() const {
    if (!data_interval_start || !data_interval_end) return std::nullopt;
    return Interval{*data_interval_start, *data_interval_end};
  }
};
BOOST_DESCRIBE_STRUCT(Run, (),
                      (dag_id, run_id, run_type, state, logical_date, data_interval_start, data_interval_end, run_after,
                       created_at, start_date, end_date, conf, clear_number, backfill_id, is_test, origin, reason,
                       triggering_user_name, partition_key, partition_date))

/// Why the core ended an instance, where a later decision or an explanation depends on that.
enum class EndedBy { Upstream, TaskDropped, TaskUnmapped };
constexpr auto names_of(EndedBy) {
  return std::to_array<std::string_view>({"upstream", "task_dropped", "task_unmapped"});
}

enum class RetryAction { Default, Retry, Fail };
constexpr auto names_of(RetryAction) { return std::to_array<std::string_view>({"default", "retry", "fail"}); }

/// What a task's retry policy made of a try's failure.
struct RetryDecision {
  RetryAction action = RetryAction::Default;
  /// For Retry: the pause, in place of the task's own.
  std::optional<Duration> delay;
  std::string reason;
};
BOOST_DESCRIBE_STRUCT(RetryDecision, (), (action, delay, reason))

struct TaskInstance {
  std::string dag_id, run_id, task_id;
  int map_index = -1;
  TaskState state = TaskState::None;
  /// The try that is going on, or was last; 0 before the first.
  int try_number = 0;
  int max_tries = 0;
  /// Set from before a process starts until it is known to have ended, whatever the state says by then.
  std::optional<std::string> attempt_id;
  std::optional<Instant> start_date, end_date;
  /// When a retry or the next poke is due.
  std::optional<Instant> not_before;
  int reschedules = 0;
  /// The Condition that the engine waits for on a sensor's behalf, as JSON text.
  std::optional<std::string> wait;
  /// The tasks that this branch or short circuit decided to skip, sorted.
  Names skips;
  /// Skipped only because its run was stopped, so a resume reruns it.
  bool cut_short = false;
  /// One line on why it failed or was skipped, for people alone.
  std::string error;
  std::string dag_version;
  /// The pool and slots that its latest attempt took. An edit of the DAG doesn't move a running task to another pool.
  std::string pool;
  int pool_slots = 0;
  /// The length of the value that it returned, if a task could be mapped over that.
  std::optional<int> length;
  /// Where the try goes on after a deferral, and with what event, as JSON text.
  std::optional<std::string> resume;
  /// The start of the first try that was rescheduled. A retry keeps it, and a clear does not.
  std::optional<Instant> first_reschedule_date;
  /// `Upstream` is for an instance that took on the skip or the failure of a task above it.
  std::optional<EndedBy> ended_by;
  /// About the try that has just failed.
  std::optional<RetryDecision> retry_decision;
};
BOOST_DESCRIBE_STRUCT(TaskInstance, (),
                      (dag_id, run_id, task_id, map_index, state, try_number, max_tries, attempt_id, start_date,
                       end_date, not_before, reschedules, wait, skips, cut_short, error, dag_version, pool, pool_slots,
                       length, resume, first_reschedule_date, ended_by, retry_decision))

struct XCom {
  std::string dag_id, run_id, task_id;
  int map_index = -1;
  std::string key;
  /// JSON text.
  std::string value;
  Instant pushed_at;
};
BOOST_DESCRIBE_STRUCT(XCom, (), (dag_id, run_id, task_id, map_index, key, value, pushed_at))

enum class CallbackState { Pending, Running, Success, Failed };
constexpr auto names_of(CallbackState) {
  return std::to_array<std::string_view>({"pending", "running", "success", "failed"});
}

/// One callback that is owed, or was made.
struct Callback {
  std::string id;
  std::string dag_id, run_id;
  /// Nothing for a DAG's callback.
  std::optional<std::string> task_id;
  CallbackEvent event = CallbackEvent::Success;
  /// Its place in the list of callbacks for that event.
  int position = 0;
  std::string name;
  /// The task as it was at the event; for a DAG's callback, the task that ended last.
  std::optional<TaskInstance> subject;
  CallbackState state = CallbackState::Pending;
  int tries = 0;
  std::optional<std::string> attempt_id;
  Instant created_at;
  std::optional<Instant> end_date;
  std::string error;
  /// JSON text: what an SLA's, a deadline's or a listener's callback is about.
  std::string details = "{}";
};
BOOST_DESCRIBE_STRUCT(Callback, (),
                      (id, dag_id, run_id, task_id, event, position, name, subject, state, tries, attempt_id,
                       created_at, end_date, error, details))

/// A time by which a run, or the tasks of it that have one `sla`, should have succeeded.
struct DeadlineTimer {
  std::string dag_id, run_id;
  /// SlaMiss or Deadline.
  CallbackEvent event = CallbackEvent::Deadline;
  /// The `sla` in microseconds, or the deadline's place in the DAG's list. For a computed deadline there is first a
  /// timer with -1 - place, at which a callback is asked for the real time.
  long long subject = 0;
  Instant due_at;

  [[nodiscard]] bool asks_for_time() const { return event == CallbackEvent::Deadline && subject < 0; }
  [[nodiscard]] int place() const { return static_cast<int>(subject < 0 ? -1 - subject : subject); }
};
BOOST_DESCRIBE_STRUCT(DeadlineTimer, (), (dag_id, run_id, event, subject, due_at))

/// What a try's templates gave, with secrets masked.
struct Rendered {
  std::string dag_id, run_id, task_id;
  int map_index = -1;
  int try_number = 0;
  /// JSON text: an object with a member for each template field.
  std::string fields = "{}";
  /// From `map_index_template`.
  std::optional<std::string> map_label;
};
BOOST_DESCRIBE_STRUCT(Rendered, (), (dag_id, run_id, task_id, map_index, try_number, fields, map_label))

struct DagStatus {
  std::string dag_id;
  /// The file that owns the id. The DAG's own `file` differs when a helper module made it.
  std::string file;
  std::string version;
  /// False once its file is gone, fails to load, or no longer defines it.
  bool is_active = true;
  /// Its file changed while the service was down, and has yet to be loaded again. It is listed, and defines its
  /// assets, but no run is made and no task starts by what may be an old definition.
  bool is_suspended = false;
  bool is_paused = false;
  /// The interval of the last run that the schedule called for. It outlives that run, so `db clean` repeats nothing.
  std::optional<Instant> last_interval_start, last_interval_end;
  /// What a custom timetable last told the service: its next run, or why it gave none.
  std::optional<ScheduledRun> foreseen;
  std::optional<Diagnostic> timetable_error;
  /// That of the run with the last interval.
  std::optional<Partition> last_partition;

  [[nodiscard]] bool is_current() const { return is_active && !is_suspended; }
  [[nodiscard]] std::optional<Interval> last_interval() const {
    if (!last_interval_start || !last_interval_end) return std::nullopt;
    return Interval{*last_interval_start, *last_interval_end};
  }
};
BOOST_DESCRIBE_STRUCT(DagStatus, (),
                      (dag_id, file, version, is_active, is_suspended, is_paused, last_interval_start,
                       last_interval_end, foreseen, timetable_error, last_partition))

struct Pool {
  std::string name;
  /// -1 is unlimited.
  int slots = 0;
  std::string description;
  bool include_deferred = false;
};
BOOST_DESCRIBE_STRUCT(Pool, (), (name, slots, description, include_deferred))

/// Which existing runs in its range a backfill runs again.
enum class Reprocess { None, Failed, Completed };
constexpr auto names_of(Reprocess) { return std::to_array<std::string_view>({"none", "failed", "completed"}); }

/// It is complete when none of the runs with its id is unfinished.
struct Backfill {
  long long id = 0;
  std::string dag_id;
  Instant from_date, to_date;
  int max_active_runs = 10;
  Reprocess reprocess = Reprocess::None;
  bool run_backwards = false;
  /// Airflow 2's `dags backfill` runs a paused DAG too.
  bool ignores_pause = false;
  std::string conf = "{}";
  bool is_paused = false, is_cancelled = false;
  Instant created_at;
};
BOOST_DESCRIBE_STRUCT(Backfill, (),
                      (id, dag_id, from_date, to_date, max_active_runs, reprocess, run_backwards, ignores_pause, conf,
                       is_paused, is_cancelled, created_at))

/// What to write, in the order of the members. Records replace those with the same key.
struct Changes {
  Names deleted_dags, deleted_pools;
  std::vector<RunKey> deleted_runs;
  std::vector<DagStatus> dags;
  std::vector<Pool> pools;
  std::vector<Backfill> backfills;
  std::vector<Run> runs;
  /// Tries that are over and about to be replaced, by a retry or a clear.
  std::vector<TaskInstance> past_tries;
  std::vector<TaskInstance> tasks;
  /// The placeholders (map index -1) of mapped tasks that have now been expanded. They are deleted.
  std::vector<TaskInstance> dropped;
  /// Tasks that start afresh, and so lose their XComs.
  std::vector<TaskInstance> restarted;
  std::vector<XCom> xcoms;
  std::vector<Callback> callbacks;
  std::vector<AssetEvent> asset_events;
  std::vector<QueuedAsset> queued_assets;
  /// Each also empties its DAG's queue.
  std::vector<AssetDelivery> asset_deliveries;
  std::vector<Approval> approvals;
  std::vector<QueuedAsset> dropped_assets;
  std::vector<DeadlineTimer> deadline_timers, spent_deadline_timers;
  std::vector<Rendered> rendered;
  PartitionChanges partitions;
};

}  // namespace etesian

/// `ended_by` and `retry_decision` are the engine's own, so they stay out of jobs, replies and callbacks.
template <>
inline void nlohmann::adl_serializer<etesian::TaskInstance>::to_json(etesian::Json& json,
                                                                     const etesian::TaskInstance& value) {
  etesian::for_each_member(value, [&](const char* name, const auto& member) { json[name] = member; });
  json.erase("ended_by");
  json.erase("retry_decision");
}
