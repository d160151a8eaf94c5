#pragma once

#include "loader/inputs.hpp"
#include "process/file_digests.hpp"
#include "protocol/assignment.hpp"

// What the scheduler's import of a DAG file depended on, in a form that another machine can check. A worker runs a
// native Bash task only if its own import would give the same.
namespace etesian {

[[nodiscard]] WorkerInputs inputs_for_worker(const DagFile& file, Inputs& inputs, FileDigests& digests);

/// Stamps again, on this machine, the inputs that can differ on a worker: files, the environment and settings.
[[nodiscard]] WorkerInputs restamp_local_inputs(WorkerInputs given, Inputs& inputs, FileDigests& digests);

/// Whether the stored Variables, Connections and the like that the import read are still the same.
[[nodiscard]] bool stored_inputs_hold(const WorkerInputs& given, Inputs& inputs);

/// Whether its import read a variable of the environment, other than the settings that every import reads.
[[nodiscard]] bool has_read_environment(const DagFile& file);

}  // namespace etesian
