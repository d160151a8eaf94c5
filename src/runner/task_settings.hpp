#pragma once

#include "config/settings.hpp"

// How an `etesian` subcommand inside a task finds the service that runs the task.
namespace etesian {

/// On a Celery worker, the variable that names the folder with the worker's socket.
constexpr const char* worker_mark = "ETESIAN_WORKER";

/// What a runner, and so each task, starts with. It means the same in any working folder.
[[nodiscard]] Environment environment_for_runner(const Settings& settings);

/// This process's environment. Inside a task, the runner's variables that the task's `env=` left out are added back,
/// unless the environment names another AIRFLOW_HOME.
[[nodiscard]] Environment environment_for_command();

[[nodiscard]] bool is_in_task(const Settings& settings);
[[nodiscard]] bool is_on_worker(const Settings& settings);

}  // namespace etesian
