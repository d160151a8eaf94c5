#pragma once

#include <functional>
#include <memory>

#include "base/json.hpp"
#include "config/settings.hpp"
#include "process/event_loop.hpp"
#include "protocol/job_result.hpp"
#include "protocol/job_spec.hpp"
#include "protocol/methods.hpp"

namespace etesian {

/// One load of one file, as its front end sees it. The file itself is already among the load's inputs.
class Reading {
 public:
  Reading() = default;
  Reading(const Reading&) = delete;
  Reading& operator=(const Reading&) = delete;
  virtual ~Reading() = default;

  [[nodiscard]] virtual Path file() const = 0;
  /// Reading a setting through this makes the setting an input of the load.
  [[nodiscard]] virtual const Settings& settings() = 0;
  [[nodiscard]] virtual EventLoop& loop() const = 0;
  /// A `load` job for this file.
  [[nodiscard]] virtual JobPayload load_job() const = 0;
  /// The same for Python. It is told the settings that imports usually ask for, which become inputs.
  [[nodiscard]] virtual JobPayload import_job() = 0;

  /// Has the file loaded again when this input, named as in inputs.hpp, changes. Call it before reading the input.
  virtual void depend_on(const std::string& input) = 0;
  /// Answers a request as if a Python import had made it. Throws a StoreFailure, which `read` lets pass.
  [[nodiscard]] virtual Json ask(const request::Any& asked) = 0;
  /// Gives the runner a job, with the import's time limit. Its requests are answered and become inputs. If the runner
  /// is lost, the load starts over and `then` is not called.
  virtual void run(JobSpec spec, std::function<void(JobResult result)> then) = 0;
  /// Ends the load; call it once. A result without `dags` is that of a job that was lost.
  virtual void finish(JobResult result) = 0;
};

/// A language that DAG files are written in.
struct FrontEnd {
  /// With the dot.
  std::vector<std::string> extensions;
  /// Whether a file with this content is meant to define DAGs. Null takes every file.
  bool (*claims)(const Path& file, std::string_view content) = nullptr;
  /// Runs in the engine's loop, so anything slow goes through `run`. A Failure, here or in a `then`, is the file's
  /// error.
  void (*read)(const std::shared_ptr<Reading>& reading) = nullptr;
  /// Whether an executable file whose extension says nothing is this front end's. It must not run the file.
  bool (*claims_program)(const Path& file) = nullptr;
};

/// Null for Python's files, and for those that are no DAG files. The first goes by the name alone.
[[nodiscard]] const FrontEnd* front_end_for_name(const Path& file);
[[nodiscard]] const FrontEnd* front_end_for(const Path& file);

/// The error of a Python job that hung or crashed, from its result.
[[nodiscard]] Diagnostic describe_loss(const JobResult& result, const std::string& file, const Settings& settings);

void read_in_python(const std::shared_ptr<Reading>& reading);

}  // namespace etesian
