#pragma once

#include <map>
#include <memory>
#include <unordered_map>

#include "base/described.hpp"
#include "base/names.hpp"
#include "dag/assets.hpp"
#include "dag/watchers.hpp"
#include "timetable/timetable.hpp"

// The DAG document (docs/dag-document.md), checked and indexed.
namespace etesian {

using Names = std::vector<std::string>;

enum class TriggerRule {
  AllSuccess,
  AllFailed,
  AllDone,
  AllDoneMinOneSuccess,
  AllDoneSetupSuccess,
  AllSkipped,
  OneSuccess,
  OneFailed,
  OneDone,
  NoneFailed,
  NoneFailedMinOneSuccess,
  NoneSkipped,
  Always,
};
constexpr auto names_of(TriggerRule) {
  return std::to_array<std::string_view>({"all_success", "all_failed", "all_done", "all_done_min_one_success",
                                          "all_done_setup_success", "all_skipped", "one_success", "one_failed",
                                          "one_done", "none_failed", "none_failed_min_one_success", "none_skipped",
                                          "always"});
}

enum class WeightRule { Downstream, Upstream, Absolute };
constexpr auto names_of(WeightRule) { return std::to_array<std::string_view>({"downstream", "upstream", "absolute"}); }

enum class CallbackEvent { Success, Failure, Retry, Skipped, SlaMiss, Deadline, Listener };
constexpr auto names_of(CallbackEvent) {
  return std::to_array<std::string_view>(
      {"success", "failure", "retry", "skipped", "sla_miss", "deadline", "listener"});
}

enum class NativeKind { None, Empty, Bash, LatestOnly, TriggerRun, ExternalSensor, FileSensor, TimeSensor, Program };
constexpr auto names_of(NativeKind) {
  return std::to_array<std::string_view>({"none", "empty", "bash", "latest_only", "trigger_run", "external_sensor",
                                          "file_sensor", "time_sensor", "program"});
}

struct Callbacks {
  Names success, failure, retry, skipped, sla_miss;

  /// Deadlines and listeners have no list here.
  [[nodiscard]] const Names& on(CallbackEvent event) const;
};
BOOST_DESCRIBE_STRUCT(Callbacks, (), (success, failure, retry, skipped, sla_miss))

enum class DeadlineReference { LogicalDate, QueuedAt, Fixed };
constexpr auto names_of(DeadlineReference) {
  return std::to_array<std::string_view>({"logical_date", "queued_at", "fixed"});
}

/// A run must have succeeded `interval` after its reference, or `callback` is called.
struct Deadline {
  DeadlineReference reference = DeadlineReference::QueuedAt;
  /// The reference, if that is fixed.
  std::optional<Instant> at;
  Duration interval{};
  std::string callback;
  /// Python gives each run its time, which may depend on a Variable, on past runs or on users' code.
  bool is_computed = false;
};
BOOST_DESCRIBE_STRUCT(Deadline, (), (reference, at, interval, callback, is_computed))

/// An ExternalTaskMarker's target, which is cleared along with it. `logical_date` is a template.
struct Marker {
  std::string dag_id, task_id, logical_date;
  int recursion_depth = 10;
};
BOOST_DESCRIBE_STRUCT(Marker, (), (dag_id, task_id, logical_date, recursion_depth))

enum class LengthKind { Literal, Task, Product, Sum, Min, Max };
constexpr auto names_of(LengthKind) {
  return std::to_array<std::string_view>({"literal", "task", "product", "sum", "min", "max"});
}

/// How many instances a mapped task has.
struct Length {
  LengthKind kind = LengthKind::Literal;
  int literal = 0;
  std::string task_id;
  std::vector<Length> parts;
};

struct Task {
  std::string task_id;
  std::string file;
  int line = 0;
  std::optional<std::string> group, display_name;
  std::string owner = "airflow";
  Names email;
  TriggerRule trigger_rule = TriggerRule::AllSuccess;
  int retries = 0;
  Duration retry_delay = std::chrono::minutes(5);
  bool retry_backoff = false;
  /// With `retry_backoff`, what each pause is multiplied by to give the next.
  double retry_multiplier = 2;
  std::optional<Duration> max_retry_delay, timeout, sla;
  std::optional<Instant> start_date, end_date;
  bool depends_on_past = false, ignore_first_depends_on_past = false;
  bool wait_for_downstream = false, wait_for_past_depends_before_skipping = false;
  std::string pool = "default_pool";
  int pool_slots = 1;
  std::string queue = "default";
  long long priority_weight = 1;
  WeightRule weight_rule = WeightRule::Downstream;
  std::optional<int> max_active_tis_per_dag, max_active_tis_per_dagrun;
  bool is_setup = false, is_teardown = false, on_failure_fail_dagrun = false;
  bool do_xcom_push = true;
  /// What it returns is among the results of its run.
  bool is_result = false;
  Names checked_params;
  Callbacks callbacks;
  std::optional<Marker> marker;
  std::vector<AssetRef> outlets, inlets;
  std::optional<std::string> mapped_group;

  // Filled in by parse_dag. Numbers are positions in Dag::tasks.
  std::string operator_name;
  std::optional<std::string> params;
  std::optional<Length> length;
  NativeKind native_kind = NativeKind::None;
  /// The `native` member as text, which is a tenth the size of its tree.
  std::string native;
  std::vector<int> upstream, downstream;
  /// The setups that this task relies on. Given `setup >> a >> b >> teardown >> c` and `setup >> teardown`, a and b
  /// rely on the setup, and c does not. A setup with no teardown is relied on by everything below it.
  std::vector<int> setups;
  /// Those of `setups` that are not direct parents (b's, above). `guarded` is the reverse: the setup's list of tasks.
  std::vector<int> indirect_setups, guarded;
  /// A teardown's `scope` is the tasks between its setups and its parents (a, above). `teardowns` is the reverse.
  std::vector<int> scope, teardowns;
  /// `priority_weight` summed by `weight_rule`.
  long long priority = 0;
  /// The length of the longest path from a root.
  int depth = 0;
  /// Whether its failure fails the run.
  bool is_leaf = false;
};
BOOST_DESCRIBE_STRUCT(Task, (),
                      (task_id, file, line, group, display_name, owner, email, trigger_rule, retries, retry_delay,
                       retry_backoff, retry_multiplier, max_retry_delay, timeout, sla, start_date, end_date,
                       depends_on_past, ignore_first_depends_on_past, wait_for_downstream,
                       wait_for_past_depends_before_skipping, pool, pool_slots, queue, priority_weight, weight_rule,
                       max_active_tis_per_dag, max_active_tis_per_dagrun, is_setup, is_teardown, on_failure_fail_dagrun,
                       do_xcom_push, is_result, checked_params, callbacks, marker, outlets, inlets, mapped_group))

/// Whether two tasks are in one mapped group, where they wait for each other index by index.
[[nodiscard]] inline bool same_mapped_group(const Task& one, const Task& other) {
  return one.mapped_group && one.mapped_group == other.mapped_group;
}

struct Group {
  std::string id;
  std::optional<std::string> parent, label, tooltip;
};
BOOST_DESCRIBE_STRUCT(Group, (), (id, parent, label, tooltip))

struct EdgeLabel {
  std::string from, to, label;
};
BOOST_DESCRIBE_STRUCT(EdgeLabel, (), (from, to, label))

struct Dag {
  std::string dag_id;
  std::string file;
  int line = 0;
  int dialect = 3;
  /// The dialect is a guess: no setting, earlier run or name used in the file says which it is.
  bool dialect_is_assumed = false;
  /// Why it gets no scheduled, asset-triggered or backfill run, and how to fix that.
  std::optional<Diagnostic> schedule_hold;
  /// Airflow 2's SubDAGs: the DAG that each SubDagOperator runs, and in such a DAG the one that runs it.
  std::map<std::string, std::string> subdags;
  std::optional<std::string> parent_dag_id;
  bool removed_names = false;
  std::optional<std::string> display_name, description, doc_md;
  Names tags;
  std::string timezone = "UTC";
  std::optional<Instant> start_date, end_date;
  bool catchup = false;
  int max_active_runs = 16, max_active_tasks = 16, max_consecutive_failed_runs = 0;
  std::optional<Duration> run_timeout;
  std::optional<bool> paused_upon_creation;
  bool fail_fast = false, wait_for_previous_run = false;
  Names checked_params;
  Callbacks callbacks;
  std::vector<Deadline> deadlines;
  std::vector<Group> groups;
  std::vector<EdgeLabel> edge_labels;
  std::vector<Watcher> watchers;
  Partitioning partitioning;
  /// The names of the only types of run that it may have, if any are given.
  Names allowed_run_types;

  // Filled in by parse_dag.
  std::string version;
  std::optional<std::string> params;
  TimeZone zone;
  std::shared_ptr<const Timetable> timetable;
  Restriction restriction;
  std::optional<AssetCondition> triggered_by;
  std::vector<Task> tasks;
  std::unordered_map<std::string, int> positions;

  [[nodiscard]] const Task* find(const std::string& task_id) const;
  /// As find, but throws a Failure that suggests the nearest id.
  [[nodiscard]] const Task& require(const std::string& task_id) const;
  /// As Airflow's `timetable_summary`.
  [[nodiscard]] std::string schedule_summary() const;
  [[nodiscard]] Names task_ids() const;
  [[nodiscard]] Names group_ids() const;
  /// The tasks in a group and in the groups inside it.
  [[nodiscard]] Names tasks_in_group(const std::string& group_id) const;
  /// Every task reached from `starts` along `edges` (&Task::upstream or &Task::downstream), without the starts.
  [[nodiscard]] std::vector<int> reach(const std::vector<int>& starts, std::vector<int> Task::*edges) const;
};
BOOST_DESCRIBE_STRUCT(Dag, (),
                      (dag_id, file, line, dialect, dialect_is_assumed, schedule_hold, subdags, parent_dag_id,
                       removed_names, display_name, description, doc_md, tags, timezone, start_date, end_date, catchup,
                       max_active_runs, max_active_tasks, max_consecutive_failed_runs, run_timeout,
                       paused_upon_creation, fail_fast, wait_for_previous_run, checked_params, callbacks, deadlines,
                       groups, edge_labels, watchers, partitioning, allowed_run_types))

using DagPtr = std::shared_ptr<const Dag>;

/// The one place where a document is validated, whatever front end made it.
[[nodiscard]] Result<DagPtr> parse_dag(const Json& document, std::string version);

/// A hash that changes when the DAG does. For a volatile file it omits dates, params and the like, which may vary.
[[nodiscard]] std::string version_of(Json document, bool is_volatile);

/// A yes-or-no switch of python/etesian/dialects.json.
[[nodiscard]] bool dialect_has(int dialect, const char* name);

}  // namespace etesian
