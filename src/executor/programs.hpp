#pragma once

#include "executor/executor.hpp"

// What is particular to the tasks of a C++ DAG.
namespace etesian {

/// The plan for a native task of a C++ file, mapped or not: what was loaded holds until the file is built again. It is
/// a failure if an Output that the task's templates print is missing or ill-typed. Nothing for any other launch.
[[nodiscard]] std::optional<NativePlan> plan_for_cpp(const Launch& launch, const Path& file, Toolkit& toolkit,
                                                     const std::optional<TaskTest>& task_test);

/// Sends the job of a C++ file to its program. Whatever is not a C++ function stays with Python, which cannot import
/// the file, and is given the `outline` of the DAG instead. A job for any other file is left as it is.
void direct_cpp_job(Json& spec, const Launch& launch, const Settings& settings);

}  // namespace etesian
