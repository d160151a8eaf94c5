#pragma once

#include "executor/backends.hpp"
#include "executor/executor.hpp"
#include "loader/loader.hpp"
#include "ops/command_queue.hpp"
#include "ops/service_location.hpp"

namespace etesian {

/// The composition root: it makes the parts that run users' code, and gives each what it uses. An entry point (the
/// service, a worker, a subcommand) makes one and hands out its members, never the whole. Each starts on first use.
class Wiring {
 public:
  /// Only the service's runners outlive it. A worker schedules nothing, and may have no way to Airflow's database.
  enum class For { Subcommand, Service, Worker };

  Wiring(const Settings& settings, Store& store, For process = For::Subcommand)
      : settings_(settings), store_(store), process_(process) {
    if (process == For::Subcommand) requests.submit = command_poster(store, settings);
  }

  [[nodiscard]] Executor make_executor(ExecutorOptions options) {
    return {loop, settings_, store_, requests, *source, inputs, helpers, backends, std::move(options)};
  }

 private:
  const Settings& settings_;
  Store& store_;
  For process_;

 public:
  EventLoop loop;
  Requests requests{settings_, store_};
  std::unique_ptr<DagSource> source = open_dag_source(settings_, store_);
  AirflowHistory airflow_history{settings_, store_};
  Inputs inputs{settings_, store_, requests, process_ == For::Worker ? nullptr : &airflow_history};
  Runners runners{loop, settings_,
                  process_ == For::Service ? std::optional(runner_root(store_, settings_)) : std::nullopt,
                  std::bind_front(&HelperJobs::answer, &helpers)};
  HelperJobs helpers{loop, settings_, runners, requests, *source, inputs};
  Loader loader{loop, settings_, store_, requests, runners, inputs};
  BackendRouter backends{local_backend(runners)};
};

}  // namespace etesian
