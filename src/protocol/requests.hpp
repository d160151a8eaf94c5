#pragma once

#include "config/secrets.hpp"
#include "core/commands.hpp"
#include "protocol/queries.hpp"
#include "protocol/state_entries.hpp"
#include "protocol/views.hpp"

namespace etesian {

// What a job can ask of the engine. docs/protocol.md has a sample of each, and methods.hpp has its name and traits.
// A message must give each string and instant that has no default here. It may leave out any member of a base.
namespace request {

struct SettingGet {
  std::string section, key;
};
BOOST_DESCRIBE_STRUCT(SettingGet, (), (section, key))

struct SettingSection {
  std::string section;
};
BOOST_DESCRIBE_STRUCT(SettingSection, (), (section))

struct SettingList {
  std::optional<std::string> section;
};
BOOST_DESCRIBE_STRUCT(SettingList, (), (section))

struct DialectGet {
  std::string dag_id;
  std::optional<std::string> file;
  bool even_if_assumed = false, default_ = false;
};
BOOST_DESCRIBE_STRUCT(DialectGet, (), (dag_id, file, even_if_assumed, default_))

struct DagFiles {
  std::string folder;
  bool safe_mode = true;
};
BOOST_DESCRIBE_STRUCT(DagFiles, (), (folder, safe_mode))

/// All but `file` come from a loader script, which is Python that loads YAML.
struct YamlRead {
  std::string file;
  std::optional<std::string> script, defaults_root;
  int line = 0;
  std::optional<std::map<std::string, std::string>> environment;
  Json defaults, document;
};
BOOST_DESCRIBE_STRUCT(YamlRead, (), (file, script, defaults_root, line, environment, defaults, document))

struct Mask {
  Json value;
  std::optional<std::string> name;
};
BOOST_DESCRIBE_STRUCT(Mask, (), (value, name))

struct VariableGet {
  std::string key;
  bool past_backend = false;
  /// The asker's own `AIRFLOW_VAR_*`, which outranks the engine's.
  std::optional<std::string> in_environment;
};
BOOST_DESCRIBE_STRUCT(VariableGet, (), (key, past_backend, in_environment))

struct VariableSet : Variable {
  bool keeps_description = false;
};
BOOST_DESCRIBE_STRUCT(VariableSet, (Variable), (key, value, keeps_description))

struct VariableDelete {
  std::string key;
};
BOOST_DESCRIBE_STRUCT(VariableDelete, (), (key))

struct ConnectionGet {
  std::string conn_id;
  bool past_backend = false;
  /// The asker's own `AIRFLOW_CONN_*`, which outranks the engine's.
  std::optional<std::string> in_environment;
};
BOOST_DESCRIBE_STRUCT(ConnectionGet, (), (conn_id, past_backend, in_environment))

struct XComGet : XComQuery {};
BOOST_DESCRIBE_STRUCT(XComGet, (XComQuery), ())

struct XComResults : XComQuery {
  int offset = 0;
};
BOOST_DESCRIBE_STRUCT(XComResults, (XComQuery), (offset))

struct XComAligned : XComQuery {
  std::string reader_id;
};
BOOST_DESCRIBE_STRUCT(XComAligned, (XComQuery), (reader_id))

struct XComCount : RunKey {
  std::string task_id, key;
};
BOOST_DESCRIBE_STRUCT(XComCount, (RunKey), (task_id, key))

struct XComOwner {
  std::string dag_id, run_id, task_id;
  int map_index = -1;
};
BOOST_DESCRIBE_STRUCT(XComOwner, (), (dag_id, run_id, task_id, map_index))

/// Without `of`, it is about an XCom of the asking task.
struct XComDelete {
  std::string key;
  std::optional<XComOwner> of;
};
BOOST_DESCRIBE_STRUCT(XComDelete, (), (key, of))

struct XComSet {
  std::string key, text;
  std::optional<XComOwner> of;
};
BOOST_DESCRIBE_STRUCT(XComSet, (), (key, text, of))

struct TaskStateGet {
  std::string key;
};
BOOST_DESCRIBE_STRUCT(TaskStateGet, (), (key))

struct TaskStateSet {
  std::string key, text;
  std::optional<Instant> expires_at;
};
BOOST_DESCRIBE_STRUCT(TaskStateSet, (), (key, text, expires_at))

/// Without a key it deletes all, and so does AssetStateDelete.
struct TaskStateDelete {
  std::optional<std::string> key;
};
BOOST_DESCRIBE_STRUCT(TaskStateDelete, (), (key))

struct AssetStateGet {
  std::string name, uri, key;
};
BOOST_DESCRIBE_STRUCT(AssetStateGet, (), (name, uri, key))

/// A watcher gives no `writer`.
struct AssetStateSet {
  std::string name, uri, key, text;
  std::optional<InstanceKey> writer;
};
BOOST_DESCRIBE_STRUCT(AssetStateSet, (), (name, uri, key, text, writer))

struct AssetStateDelete {
  std::string name, uri;
  std::optional<std::string> key;
};
BOOST_DESCRIBE_STRUCT(AssetStateDelete, (), (name, uri, key))

struct AssetFind : AssetRef {};
BOOST_DESCRIBE_STRUCT(AssetFind, (AssetRef), ())

struct RunFind : RunQuery {};
BOOST_DESCRIBE_STRUCT(RunFind, (RunQuery), ())

struct TaskFind : RunQuery {
  std::optional<Names> task_ids;
  std::optional<std::string> group_id;
};
BOOST_DESCRIBE_STRUCT(TaskFind, (RunQuery), (task_ids, group_id))

struct AssetGet : AssetRef {};
BOOST_DESCRIBE_STRUCT(AssetGet, (AssetRef), ())

struct AssetEvents : AssetEventQuery {};
BOOST_DESCRIBE_STRUCT(AssetEvents, (AssetEventQuery), ())

struct AssetRuns {
  long long event_id = 0;
};
BOOST_DESCRIBE_STRUCT(AssetRuns, (), (event_id))

struct AssetTriggering : RunKey {};
BOOST_DESCRIBE_STRUCT(AssetTriggering, (RunKey), ())

struct DagGet {
  std::string dag_id;
};
BOOST_DESCRIBE_STRUCT(DagGet, (), (dag_id))

/// The runner gives each request of an attempt a `number`, so that one which is repeated after a crash acts only once.
struct RunTrigger : TriggerRun {
  std::optional<std::string> note;
  int number = 0;
};
BOOST_DESCRIBE_STRUCT(RunTrigger, (TriggerRun), (note, number))

struct ApprovalAsk : Approval {
  int number = 0;
};
BOOST_DESCRIBE_STRUCT(ApprovalAsk, (Approval), (number))

struct ApprovalGet {};
BOOST_DESCRIBE_STRUCT(ApprovalGet, (), ())

/// A task's own answer to its question, as when its time is up. An earlier answer stands.
struct ApprovalAnswer {
  Names chosen_options;
  std::string params_input = "{}";
};
BOOST_DESCRIBE_STRUCT(ApprovalAnswer, (), (chosen_options, params_input))

struct ViewRead : ViewQuery {};
BOOST_DESCRIBE_STRUCT(ViewRead, (ViewQuery), ())

struct ViewWrite {
  std::vector<ViewChange> changes;
  /// Only says whether they would be refused.
  bool dry_run = false;
};
BOOST_DESCRIBE_STRUCT(ViewWrite, (), (changes, dry_run))

struct ScheduleNext : Restriction {
  Json schedule;
  std::string timezone = "UTC";
  std::optional<std::pair<Instant, Instant>> last;
};
BOOST_DESCRIBE_STRUCT(ScheduleNext, (Restriction), (schedule, timezone, last))

struct ScheduleManual {
  Json schedule;
  std::string timezone = "UTC";
  Instant at;
};
BOOST_DESCRIBE_STRUCT(ScheduleManual, (), (schedule, timezone, at))

struct ScheduleTicks {
  std::string expression, timezone = "UTC";
  Instant at;
};
BOOST_DESCRIBE_STRUCT(ScheduleTicks, (), (expression, timezone, at))

/// From the runner: what keeps an attempt from starting or ending, for `why` to tell.
struct TaskObstacle {
  std::string attempt_id, text;
};
BOOST_DESCRIBE_STRUCT(TaskObstacle, (), (attempt_id, text))

/// From the runner: the template fields of a task that is still running.
struct RenderedSet {
  Json rendered;
};
BOOST_DESCRIBE_STRUCT(RenderedSet, (), (rendered))

struct RunIsLatest {};
struct WatcherEvent {};

}  // namespace request

/// The answer to a request, and the secrets that it reveals.
struct Reply {
  Json message;
  Secrets secrets;

  [[nodiscard]] bool is_error() const { return message.contains("error"); }
  /// An error is thrown as a Failure.
  [[nodiscard]] Json value() const {
    if (is_error()) throw Failure(message["error"].at("message").get<std::string>());
    return message.at("value");
  }
};
BOOST_DESCRIBE_STRUCT(Reply, (), (message, secrets))

[[nodiscard]] inline Reply value_reply(Json value, Secrets secrets = {}) {
  return {Json::object({{"value", std::move(value)}}), std::move(secrets)};
}
[[nodiscard]] inline Reply error_reply(std::string_view message, std::string_view code = "bad_request") {
  return {Json::object({{"error", {{"code", code}, {"message", message}}}})};
}

using Respond = std::function<void(const Reply&)>;
using RequestHandler = std::function<void(const Json& request, const Respond& respond)>;

}  // namespace etesian
