#pragma once

#include "core/commands.hpp"

// The callbacks that tell plugins' listeners of runs and tasks. Each is named after its hook.
namespace etesian {

[[nodiscard]] std::string_view hook_for(RunState state);
/// For the end of a try.
[[nodiscard]] std::string_view hook_for(TaskState state);

[[nodiscard]] bool listens(const Names& hooks, std::string_view hook);

/// Whether a plugin reads lineage, as OpenLineage's does. It asks the operator that did the work, so none runs
/// natively.
[[nodiscard]] inline bool reads_lineage(const Names& hooks) { return listens(hooks, "hook_lineage_readers"); }

/// Whether the task's own process calls `on_task_instance_running` first. Otherwise the core queues a callback for it.
[[nodiscard]] inline bool tells_own_start(const Dag& dag, const Task& task, const Names& hooks) {
  return (task.native_kind == NativeKind::None || reads_lineage(hooks)) && dag.file.ends_with(".py");
}

/// Airflow runs an empty task only for its callbacks or outlets, so otherwise no listener hears of it.
[[nodiscard]] inline bool is_heard(const Task& task, CallbackEvent event) {
  return task.native_kind != NativeKind::Empty || !task.callbacks.on(event).empty() || !task.outlets.empty();
}

[[nodiscard]] Callback listener_callback(const Run& run);
[[nodiscard]] Callback listener_callback(const TaskInstance& task);

/// Adds the callbacks for what a command has marked by hand. `nonce` starts their ids.
void tell_of_marks(const Command& command, const Names& hooks, const std::string& nonce, Instant now, Changes& changes);

}  // namespace etesian
