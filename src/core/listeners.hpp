#pragma once

#include "core/commands.hpp"

// The callbacks that tell plugins' listeners of runs and tasks. Each is named after its hook.
namespace etesian {

[[nodiscard]] std::string_view hook_for(RunState state);
/// For the end of a try.
[[nodiscard]] std::string_view hook_for(TaskState state);

/// Whether the task's own process calls `on_task_instance_running` first. Otherwise the core queues a callback for it.
[[nodiscard]] inline bool tells_own_start(const Dag& dag, const Task& task) {
  return task.native_kind == NativeKind::None && dag.file.ends_with(".py");
}

[[nodiscard]] bool listens(const Names& hooks, std::string_view hook);
[[nodiscard]] Callback listener_callback(const Run& run);
[[nodiscard]] Callback listener_callback(const TaskInstance& task);

/// Adds the callbacks for what a command has marked by hand. `nonce` starts their ids.
void tell_of_marks(const Command& command, const Names& hooks, const std::string& nonce, Instant now, Changes& changes);

}  // namespace etesian
