#pragma once

#include <tuple>
#include <variant>

#include "protocol/requests.hpp"

// The table of the task protocol's methods. Whatever treats one request differently from another asks it.
namespace etesian::request {

enum Trait : unsigned {
  /// TaskApi answers it. `Requests` answers those that need neither an attempt nor a watcher.
  NeedsAttempt = 1 << 0,
  NeedsWatcher = 1 << 1,
  /// It changes the asker's own task, so a trigger's thread cannot send it through another trigger's job.
  OwnTask = 1 << 2,
  /// A worker passes it to the API server, which refuses the others: they would give away its settings and files.
  Forwarded = 1 << 3,
  /// It looks in the secrets backend (unless `past_backend` is set) and in the environment before the store.
  Lookup = 1 << 4,
  /// `etesian task-api` answers it even where the database cannot be used.
  NoDatabase = 1 << 5,
  /// It stores users' text, so the runner searches it for secrets, which are then kept for masking.
  StoresText = 1 << 6,
  /// Its reply has text that others stored, and is searched for those secrets.
  ReadsText = 1 << 7,
};

/// What the request means for an import that makes it. The answer to an `Input` is watched, and the file is loaded
/// again when it changes. The last four make the file volatile, for that reason. Python's tracker has a copy of this
/// column, which tests/e2e/test_protocol.py compares.
enum class InImport { Repeatable, Input, History, Writes, Clock, Unknown };

struct Method {
  std::string_view name;
  InImport in_import = InImport::Unknown;
  unsigned traits = 0;

  [[nodiscard]] constexpr bool has(unsigned any_of) const { return (traits & any_of) != 0; }
};

template <class T>
struct Row : Method {};

inline constexpr std::tuple methods{
    Row<SettingGet>{{"setting.get", InImport::Input, NoDatabase}},
    Row<SettingSection>{{"setting.section", InImport::Input, NoDatabase}},
    Row<SettingList>{{"setting.list", InImport::Input, NoDatabase}},
    Row<DialectGet>{{"dialect.get", InImport::Repeatable, Forwarded | NoDatabase}},
    Row<DagFiles>{{"dag_files", InImport::Input, NoDatabase}},
    Row<YamlRead>{{"yaml.read", InImport::Repeatable, NoDatabase}},
    Row<Mask>{{"mask", InImport::Repeatable, NoDatabase}},
    Row<VariableGet>{{"variable.get", InImport::Input, Forwarded | Lookup | ReadsText}},
    Row<VariableSet>{{"variable.set", InImport::Writes, Forwarded | StoresText}},
    Row<VariableDelete>{{"variable.delete", InImport::Writes, Forwarded}},
    Row<ConnectionGet>{{"connection.get", InImport::Input, Forwarded | Lookup}},
    Row<XComGet>{{"xcom.get", InImport::History, Forwarded | ReadsText}},
    Row<XComResults>{{"xcom.results", InImport::History, Forwarded | ReadsText}},
    Row<XComAligned>{{"xcom.aligned", InImport::Unknown, Forwarded | ReadsText}},
    Row<XComCount>{{"xcom.count", InImport::History, Forwarded | ReadsText}},
    Row<XComSet>{{"xcom.set", InImport::Unknown, NeedsAttempt | OwnTask | Forwarded | StoresText}},
    Row<XComDelete>{{"xcom.delete", InImport::Unknown, NeedsAttempt | OwnTask | Forwarded}},
    Row<TaskStateGet>{{"task_state.get", InImport::Unknown, NeedsAttempt | OwnTask | Forwarded | ReadsText}},
    Row<TaskStateSet>{{"task_state.set", InImport::Unknown, NeedsAttempt | OwnTask | Forwarded | StoresText}},
    Row<TaskStateDelete>{{"task_state.delete", InImport::Unknown, NeedsAttempt | OwnTask | Forwarded}},
    Row<AssetStateGet>{{"asset_state.get", InImport::Unknown, Forwarded | ReadsText}},
    Row<AssetStateSet>{{"asset_state.set", InImport::Unknown, Forwarded | StoresText}},
    Row<AssetStateDelete>{{"asset_state.delete", InImport::Unknown, Forwarded}},
    Row<AssetFind>{{"asset.find", InImport::Unknown, Forwarded}},
    Row<RunFind>{{"run.find", InImport::History, Forwarded | ReadsText}},
    Row<TaskFind>{{"task.find", InImport::History, Forwarded}},
    Row<AssetGet>{{"asset.get", InImport::History, Forwarded | ReadsText}},
    Row<AssetEvents>{{"asset.events", InImport::History, Forwarded | ReadsText}},
    Row<AssetRuns>{{"asset.runs", InImport::History, Forwarded | ReadsText}},
    Row<AssetTriggering>{{"asset.triggering", InImport::History, Forwarded | ReadsText}},
    Row<DagGet>{{"dag.get", InImport::History, Forwarded}},
    Row<ViewRead>{{"view.read", InImport::History, Forwarded | ReadsText}},
    Row<ViewWrite>{{"view.write", InImport::Writes, Forwarded | StoresText}},
    Row<RunTrigger>{{"run.trigger", InImport::Writes, NeedsAttempt | Forwarded | StoresText}},
    Row<ApprovalAsk>{{"approval.ask", InImport::Unknown, NeedsAttempt | Forwarded | StoresText}},
    Row<ApprovalGet>{{"approval.get", InImport::Unknown, NeedsAttempt | OwnTask | Forwarded | ReadsText}},
    Row<ApprovalAnswer>{{"approval.answer", InImport::Unknown, NeedsAttempt | OwnTask | Forwarded | StoresText}},
    Row<ScheduleNext>{{"schedule.next", InImport::Clock}},
    Row<ScheduleManual>{{"schedule.manual", InImport::Repeatable}},
    Row<ScheduleTicks>{{"schedule.ticks", InImport::Repeatable}},
    Row<TaskObstacle>{{"task.obstacle", InImport::Unknown, NeedsAttempt | Forwarded}},
    Row<RenderedSet>{{"rendered.set", InImport::Unknown, NeedsAttempt}},
    Row<RunIsLatest>{{"run.is_latest", InImport::History, NeedsAttempt | Forwarded}},
    Row<WatcherEvent>{{"watcher.event", InImport::Unknown, NeedsWatcher}},
};

template <class... Types>
std::variant<Types...> variant_of(const std::tuple<Row<Types>...>&);
/// A request of any method.
using Any = decltype(variant_of(methods));

template <class T>
inline constexpr Method method_for = std::get<Row<T>>(methods);
/// A message whose method is not in the table gets one with no name and no traits.
[[nodiscard]] Method method_of(const Json& message);
template <class T>
[[nodiscard]] bool is(const Json& message) {
  return method_of(message).name == method_for<T>.name;
}

/// Throws if the method is unknown, or a member is missing or of the wrong type.
[[nodiscard]] Any parse(const Json& message);
[[nodiscard]] Json to_message(const Any& request);
/// For a method that is unknown, or that this asker may not use.
[[noreturn]] void refuse(std::string_view method);

}  // namespace etesian::request
