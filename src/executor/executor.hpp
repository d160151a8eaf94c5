#pragma once

#include "executor/backend_router.hpp"
#include "executor/native.hpp"
#include "executor/task_api.hpp"
#include "jobs/attempt_jobs.hpp"
#include "jobs/log_store.hpp"

namespace etesian {

struct ExecutorOptions {
  /// If a job cannot be made, the service fails that attempt and goes on. A test subcommand shows why, and exits.
  bool is_service = false;
  SubmitCommand submit;
  /// Optional: gets what attempts print, in whole masked lines. `task_id` is "" for a DAG's callback.
  std::function<void(const std::string& task_id, const std::string& lines)> on_output;
  /// Optional: told when a DAG's file turns out to have changed since it was loaded.
  std::function<void()> on_stale_file;
  std::optional<TaskTest> task_test;
  /// The hooks that plugins' listeners have.
  Names listeners;
};

/// Turns a launch into a native operation, or into a job for a backend; and what comes back into an Outcome.
class Executor {
 public:
  Executor(EventLoop& loop, const Settings& settings, Store& store, Requests& requests, DagSource& source,
           Inputs& inputs, HelperJobs& helpers, BackendRouter& backends, ExecutorOptions options)
      : loop_(loop),
        settings_(settings),
        store_(store),
        requests_(requests),
        source_(source),
        inputs_(inputs),
        helpers_(helpers),
        backends_(backends),
        options_(std::move(options)),
        api_(loop, settings, store, requests, source, helpers, options_.submit, options_.task_test.has_value()) {}

  /// Called once for each attempt, and never from inside `launch`.
  std::function<void(const std::string& attempt_id, Outcome outcome)> on_ended;

  /// Launches that are made together share `memo`, and so one look at their files' inputs.
  /// `is_fresh` says that the task is as its C++ program has just given it.
  void launch(const Launch& launch, Inputs::Memo& memo, bool is_fresh = false);
  void stop(const std::string& attempt_id);
  /// Has the backends take up the attempts that the store has as open.
  void recover();
  void note(const TaskLogLine& note);

  /// The result has the task's template `fields`, or an `error`.
  void render(const Launch& launch, std::function<void(JobResult result)> done);

 private:
  void start(const Launch& launch, Inputs::Memo& memo, bool is_fresh);
  void load_and_launch(const Launch& stored, const Path& program, const Path& file, bool after_plugins);
  void run_job(const Launch& launch, JobSpec spec);
  void end(const std::string& attempt_id, Outcome outcome);
  [[nodiscard]] std::string masked(const std::string& text) const;
  void start_native(const Launch& launch, const JobContext& context, NativePlan plan);
  [[nodiscard]] JobContext context_for(const DagFile& file);
  [[nodiscard]] bool is_changing(const std::string& dag_id, Instant since);
  [[nodiscard]] JobHandlers handlers_for(const std::string& attempt_id, Asker asker, const std::string& label);

  EventLoop& loop_;
  const Settings& settings_;
  Store& store_;
  Requests& requests_;
  DagSource& source_;
  Inputs& inputs_;
  HelperJobs& helpers_;
  BackendRouter& backends_;
  LogStore logs_{settings_};
  ExecutorOptions options_;
  TaskApi api_;
  std::string last_obstacle_;
  /// The attempts that wait for a C++ program to give their task.
  std::set<std::string> loading_;
  /// By DAG id: the latest time in which one job after another found its file changing.
  std::map<std::string, Interval> spells_of_change_;
};

}  // namespace etesian
