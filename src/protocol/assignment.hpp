#pragma once

#include "protocol/job_spec.hpp"

// What the scheduler, the API server and a worker say to each other about an attempt.
namespace etesian {

/// The stamps of what an import depended on, by the names that Inputs gives them.
using WorkerInputs = std::map<std::string, std::string>;

/// The server's answer to a WorkerClaim.
struct WorkerJob {
  /// The scheduler's dags folder. The paths in the JobSpec are under it.
  std::string dags_folder;
  /// The digests of the DAG's files, by their names in that folder. The worker must have the same.
  std::optional<std::map<std::string, std::string>> files;
  /// How long the attempt stays the worker's after each WorkerReport.
  Duration lease{};
  /// The worker uses the JobSpec's `bash` or `warm` only if its own inputs have these stamps, and `is_stale` is false.
  std::optional<WorkerInputs> inputs;
  bool is_stale = false;
  JobSpec order;
  Json others;
};
BOOST_DESCRIBE_STRUCT(WorkerJob, (), (dags_folder, files, lease, inputs, is_stale, order))

/// What is stored, encrypted, for an attempt that is offered to workers. Only `job` is handed to one.
struct Assignment {
  /// As in its WorkItem, which a new scheduler may have to send again.
  std::string token;
  /// The run and the task on whose behalf the attempt makes requests.
  Run run;
  std::optional<TaskInstance> task;
  /// Its log's path under `[logging] base_log_folder`.
  std::string log;
  WorkerJob job;
};
BOOST_DESCRIBE_STRUCT(Assignment, (), (token, run, task, log, job))

struct WorkerClaim {
  std::string worker;
};
BOOST_DESCRIBE_STRUCT(WorkerClaim, (), (worker))

/// Renews the lease. It has the piece of the log that ends at the byte `log_end`, and the last has a JobResult.
struct WorkerReport {
  std::optional<std::string> log;
  long long log_end = 0;
  Json result;
  Json others;
};
BOOST_DESCRIBE_STRUCT(WorkerReport, (), (log, log_end, result))

struct ReportReply {
  bool stop = false;
};
BOOST_DESCRIBE_STRUCT(ReportReply, (), (stop))

/// Stands for a large message, which has been sent in parts under this name.
struct SentInParts {
  std::optional<std::string> parts;
};
BOOST_DESCRIBE_STRUCT(SentInParts, (), (parts))

}  // namespace etesian
