// C++ wants designated initialisers in the order of their declaration, so every struct of options is in alphabetical
// order. The names are Airflow's. What is not set comes from the group, the DAG and then the settings.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "etesian/context.hpp"
#include "etesian/errors.hpp"

namespace etesian::inline v1 {

using namespace std::chrono_literals;

/// Takes any std::chrono duration, such as `30s` or `5min`.
using Duration = std::chrono::duration<double>;

/// The id of a DAG, group or task, with the line that gave it.
struct Id {
  Id(const char* id, Place at = Place::here()) : name(id), where(at) {}
  Id(std::string id, Place at = Place::here()) : name(std::move(id)), where(at) {}

  std::string name;
  Place where;
};

enum class TriggerRule {
  all_success,
  all_failed,
  all_done,
  all_done_min_one_success,
  all_skipped,
  one_success,
  one_failed,
  one_done,
  none_failed,
  none_failed_min_one_success,
  none_skipped,
  always,
};

/// A function that is called, in a process of its own, after a task or a run has ended.
///
///   void alert(Context& context) { post_to_chat(context.task_id() + ": " + context.error()); }
///   load.with({.on_failure = {alert}})
struct Callback {
  template <class Function>
  requires std::is_invocable_v<Function&, Context&> Callback(Function callable, Place at = Place::here())
      : function(std::move(callable)), where(at) {}

  std::function<void(Context&)> function;
  Place where;
};

///   load.with({.pool = "warehouse", .retries = 3, .retry_delay = 30s})
struct TaskOptions {
  std::optional<bool> depends_on_past{};
  std::optional<Duration> execution_timeout{};
  std::optional<int> max_active_tis_per_dag{};
  std::optional<Duration> max_retry_delay{};
  std::vector<Callback> on_failure{}, on_retry{}, on_skipped{}, on_success{};
  std::optional<std::string> owner{};
  std::optional<std::string> pool{};
  std::optional<int> pool_slots{};
  std::optional<int> priority_weight{};
  std::optional<int> retries{};
  std::optional<Duration> retry_delay{};
  std::optional<bool> retry_exponential_backoff{};
  std::optional<TriggerRule> trigger_rule{};
  std::optional<bool> wait_for_downstream{};
};

/// When a DAG runs by itself. As in Airflow 3, a run has the date at which it is due.
///
///   .schedule = "0 9 * * *"
///   .schedule = "@daily"
///   .schedule = 15min
class Schedule {
 public:
  /// Only when triggered.
  Schedule() = default;
  Schedule(const char* cron) : cron_(cron) {}
  Schedule(std::string cron) : cron_(std::move(cron)) {}
  template <class Count, class Unit>
  Schedule(std::chrono::duration<Count, Unit> period) : period_(period) {}

  /// As in Airflow 2: a run covers the period that has just ended, and has the date of its start.
  ///
  ///   .schedule = Schedule::intervals("@daily")
  [[nodiscard]] static Schedule intervals(Schedule schedule) {
    schedule.has_intervals_ = true;
    return schedule;
  }

 private:
  friend struct detail::Access;

  std::optional<std::string> cron_;
  std::optional<Duration> period_;
  bool has_intervals_ = false;
};

///   Dag dag("sales", {.defaults = {.retries = 2}, .schedule = "@daily", .start_date = "2024-01-01"});
struct DagOptions {
  std::optional<bool> catchup{};
  std::optional<Duration> dagrun_timeout{};
  /// For every task.
  TaskOptions defaults{};
  std::optional<std::string> description{};
  std::optional<std::string> doc_md{};
  std::optional<std::string> end_date{};
  std::optional<bool> is_paused_upon_creation{};
  std::optional<int> max_active_runs{};
  std::optional<int> max_active_tasks{};
  std::vector<Callback> on_failure{}, on_success{};
  std::optional<Schedule> schedule{};
  /// "2024-01-01" or "2024-01-01T09:00", in `timezone` unless it has an offset.
  std::optional<std::string> start_date{};
  std::vector<std::string> tags{};
  /// A name from the tz database, such as "Asia/Tokyo".
  std::optional<std::string> timezone{};
  std::optional<bool> wait_for_previous_run{};
};

///   dag.group("load", {.defaults = {.pool = "warehouse"}})
struct GroupOptions {
  TaskOptions defaults{};
  std::string tooltip{};
};

/// With `reschedule` a sensor gives up its pool slot, and a C++ sensor its process, between pokes.
enum class SensorMode { poke, reschedule };

///   {.mode = SensorMode::reschedule, .poke_interval = 5min, .timeout = 6h}
struct SensorOptions {
  SensorMode mode = SensorMode::poke;
  Duration poke_interval = 60s;
  /// Whether a timeout skips the task instead of failing it.
  bool soft_fail = false;
  std::optional<Duration> timeout{};
};

}  // namespace etesian::inline v1
