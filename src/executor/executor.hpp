#pragma once

#include "executor/native.hpp"

namespace etesian {

/// `tasks test`: the task runs for real, but leaves no log file, state or XCom behind.
struct Rehearsal {
  std::optional<std::string> task_params;
  bool dry_run = false;
};

struct ExecutorOptions {
  /// Called once for each attempt, and never from inside `launch`.
  std::function<void(const std::string& attempt_id, Outcome outcome)> on_ended;
  /// Has an order stored, and then gives its answer.
  std::function<void(const Order& order, std::function<void(const Answer&)> then)> submit;
  /// Optional: gets what attempts print, in whole masked lines. `task_id` is "" for a DAG's callback.
  std::function<void(const std::string& task_id, const std::string& lines)> on_output;
  /// Optional: told when a DAG's file turns out to have changed since it was loaded.
  std::function<void()> on_stale_file;
  std::optional<Rehearsal> rehearsal;
  /// The hooks that plugins' listeners have.
  Names listeners;
};

/// A runner's result, or a failure if it cannot be read.
[[nodiscard]] Outcome read_outcome(const Json& result);

/// Runs attempts on this machine: natively where it can, and otherwise in Python.
class Executor {
 public:
  Executor(Toolkit& toolkit, ExecutorOptions options) : kit_(toolkit), options_(std::move(options)) {}

  void launch(const Launch& launch);
  /// Takes up the attempts that the store has as open.
  void recover();
  void note(const Note& note);

  /// A task's template fields as [name, text] pairs, or the result's `error`.
  void render(const Launch& launch, std::function<void(Json result)> done);

 private:
  /// Whom a job's requests are for.
  struct Asker {
    Run run;
    std::optional<TaskInstance> task;
  };

  void start(const Launch& launch);
  void end(const std::string& attempt_id, Outcome outcome);
  [[nodiscard]] std::string masked(const std::string& text) const;
  void start_native(const Launch& launch, NativePlan plan);
  [[nodiscard]] Json order_for(const Launch& launch, const Secrets& secrets) const;
  [[nodiscard]] Json python_job(std::string_view kind, const Launch& launch, const std::string& file) const;
  [[nodiscard]] JobHandlers handlers_for(const std::string& attempt_id, Asker asker, const std::string& label);
  void answer(const Asker& asker, const Json& request, const Respond& respond);
  [[nodiscard]] Reply answer_xcom(const Asker& asker, const Json& request);
  void trigger(const Asker& asker, int request_number, TriggerRun order, std::function<void(const Answer&)> then);

  Toolkit& kit_;
  ExecutorOptions options_;
  std::map<std::string, std::string> rehearsed_xcoms_;
  /// Those that tasks have read. A sensor's pattern can hold one, and no process is there to mask it.
  std::set<std::string> secrets_;
  std::string last_obstacle_;
};

}  // namespace etesian
