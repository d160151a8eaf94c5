#pragma once

#include "core/step.hpp"
#include "protocol/job_spec.hpp"
#include "store/store.hpp"

// Makes the JobSpec for a launch. The executor has decided which kind it is to be.
namespace etesian {

/// `tasks test`: the task runs for real, but leaves no log file, state or XCom behind.
struct TaskTest {
  std::optional<std::string> task_params;
  bool dry_run = false;
};

/// What an attempt's job depends on, besides its launch.
struct JobContext {
  const Settings& settings;
  Vault& vault;
  /// The secrets that imports have read, and those that tasks have put in XComs and confs.
  Secrets imported;
  const Masker& passed_on;
  /// The DAG's file as it was loaded, and its program if it is C++.
  const DagFile& file;
  std::optional<Path> program;
  std::optional<Duration> import_limit;
  const std::optional<TaskTest>& task_test;
  /// The hooks that plugins' listeners have.
  const Names& listeners;
  bool echo = false;
};

/// Where the output goes and what is masked in it, `secrets` included. The caller adds what to run.
[[nodiscard]] JobSpec blank_job(const Launch& launch, const JobContext& context, Secrets secrets);
/// For a task or a callback in Python or C++. `is_steady` says that a new import would give what the last load did.
[[nodiscard]] JobSpec code_job(Launch launch, const JobContext& context, Secrets secrets, bool is_steady);
[[nodiscard]] JobSpec trigger_job(const Launch& launch, const JobContext& context);
[[nodiscard]] JobSpec render_job(const Launch& launch, const JobContext& context);

/// The task's label, or "" for a DAG's callback.
[[nodiscard]] std::string line_label(const Launch& launch);
/// The logical dates on either side of a run's in the schedule, for `prev_ds` and `next_ds`.
[[nodiscard]] std::pair<std::optional<Instant>, std::optional<Instant>> neighbours(const Dag& dag, const Run& run);

}  // namespace etesian
