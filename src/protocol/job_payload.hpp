#pragma once

#include "config/settings.hpp"
#include "core/records.hpp"
#include "protocol/message.hpp"

namespace etesian {

enum class JobKind {
  Load,
  Warm,
  Attempt,
  Callback,
  Render,
  Trigger,
  Watcher,
  CheckAnswer,
  CheckConf,
  Survey,
  Timetable,
  Secret,
  Listen
};
constexpr auto names_of(JobKind) {
  return std::to_array<std::string_view>({"load", "warm", "attempt", "callback", "render", "trigger", "watcher",
                                          "check_answer", "check_conf", "survey", "timetable", "secret", "listen"});
}

/// The job that a Python child, the triggerer or a C++ DAG program is sent.
struct JobPayload {
  JobKind job = JobKind::Load;
  /// The DAG's file, or "" for a job that imports none. All three are absolute.
  std::optional<std::string> file, dags_folder, plugins_folder;
  /// The job's id, which the runner adds. The child puts it in ETESIAN_ATTEMPT, so that its descendants can be found.
  std::string marker;
  /// The details for this kind of job: one of the structs below. Runners and workers only pass them on.
  Json others;
};
BOOST_DESCRIBE_STRUCT(JobPayload, (), (job, file, dags_folder, plugins_folder, marker))

[[nodiscard]] JobPayload make_payload(JobKind kind, const std::string& file, const Settings& settings,
                                      Json details = {});
/// Gives an attempt a new `start_date`, unless its try began earlier, before a reschedule or a deferral.
void set_start_of_try(JobPayload& payload, Instant start);

/// What a C++ program is told, since it reads no settings itself. `timeout` is the task's `execution_timeout`.
struct ProgramSettings {
  bool conf_overrides_params = false;
  long long max_map_length = 0;
  Duration sensor_timeout;
  Nullable<Duration> timeout;
};
BOOST_DESCRIBE_STRUCT(ProgramSettings, (), (conf_overrides_params, max_map_length, sensor_timeout, timeout))

/// Of an `attempt`, `callback`, `render` or `trigger`.
struct InstanceDetails {
  std::string dag_id, attempt_id;
  int dialect = 3;
  std::optional<bool> removed_names;
  /// A Run. That of a test also has `external_trigger`, which is false.
  Json run;
  /// The logical dates on either side of the run's. With a custom timetable the child must work them out.
  std::optional<Nullable<Instant>> previous_logical_date, next_logical_date;
  bool has_custom_timetable = false;
  /// `[core] max_templated_field_length`.
  std::optional<long long> longest_field;
  /// For an XCom backend to purge.
  std::vector<XCom> discarded_xcoms;
  /// [section, key, value] for the settings of XComs, so that a task can end while the service is down.
  std::vector<Json> known_settings;
  /// The hooks that plugins' listeners have, and whether the attempt itself calls `on_task_instance_running`.
  Names listeners;
  std::optional<bool> tells_start;
  /// From the Callback record. `scope` is "task" or "dag", and only the latter has the run's `reason`.
  std::optional<std::string> scope, name, details, reason;
  std::optional<CallbackEvent> event;
  std::optional<int> index;
  /// From `tasks test`.
  std::optional<bool> test_mode, dry_run;
  std::optional<Nullable<std::string>> task_params;
  /// The trigger's class, and its arguments as JSON text.
  std::optional<std::string> classpath, arguments;
  /// For a C++ DAG: the first if its program does the job, the second if Python does, which cannot import the file.
  std::optional<ProgramSettings> settings;
  Json outline;
  /// The TaskInstance. For a DAG's callback it is the task that ended last, if any did.
  Json others;
};
BOOST_DESCRIBE_STRUCT(InstanceDetails, (),
                      (dag_id, attempt_id, dialect, removed_names, run, previous_logical_date, next_logical_date,
                       has_custom_timetable, longest_field, discarded_xcoms, known_settings, listeners, tells_start,
                       scope, name, details, reason, event, index, test_mode, dry_run, task_params, classpath,
                       arguments, settings, outline))

struct LoadDetails {
  /// [section, key, value] for each setting that the import need not ask for.
  std::vector<Json> known_settings;
  /// Asks a C++ program for the document of one DAG, with only this task in it.
  std::string dag_id, task_id;
  Json others;
};
BOOST_DESCRIBE_STRUCT(LoadDetails, (), (known_settings, dag_id, task_id))

struct WarmDetails {
  int dialect = 3;
  /// For the import. The runner enforces it.
  Nullable<Duration> limit;
  /// The hooks that plugins' listeners have.
  Names listeners;
};
BOOST_DESCRIBE_STRUCT(WarmDetails, (), (dialect, limit, listeners))

/// Imports many files in one process. It starts none after `seconds`.
struct SurveyDetails {
  Names files;
  Duration seconds;
};
BOOST_DESCRIBE_STRUCT(SurveyDetails, (), (files, seconds))

/// A trigger that makes events for `assets`. It saves each as a file in the folder `spool`.
struct WatcherDetails {
  std::string classpath, arguments;
  std::vector<AssetRef> assets;
  std::string spool;
};
BOOST_DESCRIBE_STRUCT(WatcherDetails, (), (classpath, arguments, assets, spool))

/// Checks an answer to an approval against its form. Both are JSON text.
struct CheckAnswerDetails {
  std::string params, input;
};
BOOST_DESCRIBE_STRUCT(CheckAnswerDetails, (), (params, input))

/// Checks a run's conf, which is JSON text, against the DAG's params.
struct CheckConfDetails {
  std::string dag_id;
  int dialect = 3;
  std::string conf;
};
BOOST_DESCRIBE_STRUCT(CheckConfDetails, (), (dag_id, dialect, conf))

/// Asks a custom timetable about a run that is triggered by hand. `wants_id` has it name the run.
struct ManualRunQuery {
  std::optional<Nullable<Instant>> logical_date;
  Instant run_after;
  std::optional<bool> wants_id;
  std::optional<Interval> interval;
  std::optional<std::string> partition_key;
  Json others;
};
BOOST_DESCRIBE_STRUCT(ManualRunQuery, (), (logical_date, run_after, wants_id, interval, partition_key))

struct TimetableDetails {
  std::string dag_id;
  int dialect = 3;
  std::optional<ManualRunQuery> manual;
  /// A TimetableQuery, unless there is `manual`.
  Json others;
};
BOOST_DESCRIBE_STRUCT(TimetableDetails, (), (dag_id, dialect, manual))

/// Looks in the secrets backend, or with `for_task` in the one for workers. `kind` is "variable" or "connection".
struct SecretDetails {
  std::string kind, key;
  bool for_task = false;
};
BOOST_DESCRIBE_STRUCT(SecretDetails, (), (kind, key, for_task))

/// Tells plugins' listeners of `events`, which are [hook, subject] pairs. Without details the job only finds the hooks.
struct ListenDetails {
  Json events;
  /// What they print goes to the service's output.
  bool echo = true;
};
BOOST_DESCRIBE_STRUCT(ListenDetails, (), (events, echo))

}  // namespace etesian
