#pragma once

#include "config/settings.hpp"
#include "dag/dag.hpp"

namespace etesian {

struct WorkerOptions {
  Names queues;
  long long concurrency = 1;
  /// Celery's name for the worker; empty for one that is made up.
  std::string name;
};

/// Runs Celery's worker, and hands each attempt that it receives to a runner. It never opens the database.
///
/// SIGTERM or SIGINT lets running tasks finish; a second one stops them, and a third kills them.
/// If this process dies, its runner stops them.
int run_celery_worker(const Settings& settings, const WorkerOptions& options);

}  // namespace etesian
