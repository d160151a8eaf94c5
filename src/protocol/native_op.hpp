#pragma once

#include <variant>

#include "core/outcome.hpp"

// A task's `native` member (docs/dag-document.md): the work of an operator that the engine can do without Python.
namespace etesian {

/// Jinja source, which is rendered for each try.
using TemplateText = std::string;

struct BashOp {
  TemplateText command;
  std::optional<std::map<std::string, TemplateText>> env;
  std::optional<TemplateText> cwd;
  std::vector<int> skip_exit_codes;
  bool append_env = false, is_script = false;
};
BOOST_DESCRIBE_STRUCT(BashOp, (), (command, env, cwd, skip_exit_codes, append_env, is_script))

struct RunWait {
  Names allowed_states, failed_states;
  SensorMode mode = SensorMode::Poke;
};
BOOST_DESCRIBE_STRUCT(RunWait, (), (allowed_states, failed_states, mode))

struct TriggerOp {
  TemplateText dag_id;
  std::optional<TemplateText> run_id, logical_date;
  /// JSON text, whose strings are templates.
  std::string conf = "{}";
  bool reset = false, skip_if_exists = false, fail_if_paused = false;
  std::optional<RunWait> wait;
  /// The document leaves `logical_date` out for the present time, and has null for no date.
  bool is_dated_now = false;
};
BOOST_DESCRIBE_STRUCT(TriggerOp, (), (dag_id, run_id, logical_date, conf, reset, skip_if_exists, fail_if_paused, wait))

struct ExternalSensorOp {
  Sensor sensor;
  TemplateText dag_id;
  std::vector<TemplateText> task_ids;
  std::optional<TemplateText> group_id;
  Duration delta{};
  Names allowed_states{"success"}, failed_states, skipped_states;
  bool check_existence = false;
};
BOOST_DESCRIBE_STRUCT(ExternalSensorOp, (),
                      (sensor, dag_id, task_ids, group_id, delta, allowed_states, failed_states, skipped_states,
                       check_existence))

struct FileSensorOp {
  Sensor sensor;
  TemplateText path;
  std::string conn_id = "fs_default";
  bool recursive = false;
};
BOOST_DESCRIBE_STRUCT(FileSensorOp, (), (sensor, path, conn_id, recursive))

/// It waits until `at`, or else for so long `after` the end of the run's data interval.
struct TimeSensorOp {
  Sensor sensor;
  std::optional<TemplateText> at;
  std::optional<Duration> after;
};
BOOST_DESCRIBE_STRUCT(TimeSensorOp, (), (sensor, at, after))

struct LatestOnlyOp {};

/// An Output that the templates of a C++ DAG's task print: the member at `path` of a param or of a task's result.
struct NeededOutput {
  std::optional<std::string> param;
  std::string task_id;
  Names path;
  /// Its type as C++ and as JSON Schema name it.
  std::string type, json;
  bool may_be_missing = false, is_line = false;
};
BOOST_DESCRIBE_STRUCT(NeededOutput, (), (param, task_id, path, type, json, may_be_missing, is_line))

struct NativeOp {
  /// Nothing for an empty task or a C++ function.
  std::variant<std::monostate, BashOp, TriggerOp, ExternalSensorOp, FileSensorOp, TimeSensorOp, LatestOnlyOp> work;
  std::vector<NeededOutput> needs;
  /// In a C++ DAG, a pull from a mapped task always gives a list.
  bool mapped_as_lists = false;
};
BOOST_DESCRIBE_STRUCT(NativeOp, (), (needs, mapped_as_lists))

/// Throws if a member is missing or of the wrong type. That is no fault of the DAG: Python then runs the task.
[[nodiscard]] NativeOp read_native_op(const Json& form);

}  // namespace etesian
