#pragma once

#include "executor/backend_router.hpp"
#include "loader/dag_source.hpp"
#include "loader/inputs.hpp"

// Makes the backends. Nothing else asks which executor the settings name.
namespace etesian {

/// The name of `[core] executor`, if it sends tasks to other machines.
[[nodiscard]] std::optional<std::string> remote_executor(const Settings& settings);

[[nodiscard]] std::unique_ptr<ExecutorBackend> local_backend(Runners& runners);
/// Adds the backends that only the service has: `dags test` and `tasks test` always run tasks on their own machine.
void add_remote_backends(BackendRouter& router, EventLoop& loop, const Settings& settings, Store& store,
                         DagSource& source, Inputs& inputs);

}  // namespace etesian
