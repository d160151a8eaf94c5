#pragma once

#include "executor/native.hpp"
#include "executor/remote.hpp"
#include "executor/task_api.hpp"
#include "jobs/attempt_jobs.hpp"
#include "jobs/log_store.hpp"

namespace etesian {

struct ExecutorOptions {
  /// Called once for each attempt, and never from inside `launch`.
  std::function<void(const std::string& attempt_id, Outcome outcome)> on_ended;
  SubmitCommand submit;
  /// Optional: gets what attempts print, in whole masked lines. `task_id` is "" for a DAG's callback.
  std::function<void(const std::string& task_id, const std::string& lines)> on_output;
  /// Optional: told when a DAG's file turns out to have changed since it was loaded.
  std::function<void()> on_stale_file;
  std::optional<TaskTest> task_test;
  /// The hooks that plugins' listeners have.
  Names listeners;
};

/// Runs attempts, on this machine or on workers: natively where it can, and otherwise in Python.
class Executor {
 public:
  Executor(Toolkit& toolkit, ExecutorOptions options)
      : kit_(toolkit),
        options_(std::move(options)),
        api_(kit_.loop, kit_.settings, kit_.store, kit_.requests, kit_.loader, kit_.runners, options_.submit,
             options_.task_test.has_value()) {}

  /// Launches that are made together share `memo`, and so one look at their files' inputs.
  void launch(const Launch& launch, Inputs::Memo& memo);
  void stop(const std::string& attempt_id);
  /// The first goes in the transaction that stores the attempt's outcome, and the second follows its commit.
  void forget(const std::string& attempt_id);
  void acknowledge(const std::string& attempt_id);
  /// Takes up the attempts that the store has as open. Only after this are workers used, so a test command uses none.
  void recover();
  void collect_from_workers() { remote_->review(); }
  void note(const TaskLogLine& note);

  /// The result has the task's template `fields`, or an `error`.
  void render(const Launch& launch, std::function<void(JobResult result)> done);

 private:
  void start(const Launch& launch, Inputs::Memo& memo);
  void run_job(const Launch& launch, JobSpec spec);
  void end(const std::string& attempt_id, Outcome outcome);
  [[nodiscard]] std::string masked(const std::string& text) const;
  void start_native(const Launch& launch, const JobContext& context, NativePlan plan);
  [[nodiscard]] JobContext context_for(const DagFile& file);
  [[nodiscard]] bool is_changing(const std::string& dag_id, Instant since);
  [[nodiscard]] JobHandlers handlers_for(const std::string& attempt_id, Asker asker, const std::string& label);

  Toolkit& kit_;
  LogStore logs_{kit_.settings};
  ExecutorOptions options_;
  TaskApi api_;
  std::string last_obstacle_;
  /// By DAG id: the latest time in which one job after another found its file changing.
  std::map<std::string, Interval> spells_of_change_;
  std::optional<Remote> remote_;
};

}  // namespace etesian
