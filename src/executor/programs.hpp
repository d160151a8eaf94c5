#pragma once

#include "executor/executor.hpp"

// What is particular to the tasks of a C++ DAG.
namespace etesian {

/// The launch, with the task's native form and the DAG's params as the program has just given them in `loaded`. Throws
/// a Failure if it gave no such task.
[[nodiscard]] Launch as_loaded_now(Launch launch, JobResult loaded, const Settings& settings);

/// The plan for a native task of a C++ file, mapped or not. It is a failure if an Output that the task's templates
/// print is missing or ill-typed. Nothing for any other launch, nor where a plugin may have an effect: that is when
/// there is one, and the file's load is not steady.
[[nodiscard]] std::optional<NativePlan> plan_for_cpp(const Launch& launch, const Path& file, const Settings& settings,
                                                     Store& store, Requests& requests,
                                                     const std::optional<TaskTest>& task_test, bool is_steady);

}  // namespace etesian
