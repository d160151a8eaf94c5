#pragma once

#include "protocol/job_spec.hpp"
#include "runner/interpreter.hpp"

namespace etesian {

/// Whether the file is an executable with the note that the C++ library's `main` carries. It is only read.
[[nodiscard]] bool is_dag_program(const Path& file);

/// Starts a C++ DAG program, which waits for one job as a Python child does. Throws a Failure for any other file.
[[nodiscard]] PythonChild start_program(RunnerContext& context, const std::string& job_id, const JobSpec& spec);

}  // namespace etesian
