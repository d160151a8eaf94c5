#pragma once

#include "config/masker.hpp"
#include "core/outcome.hpp"
#include "protocol/message.hpp"

namespace etesian {

/// A Deferral and its Condition on their way through a runner, which adds the `secrets` and reads nothing else.
struct PassedDeferral {
  std::string secrets;
  Json others;
};
BOOST_DESCRIBE_STRUCT(PassedDeferral, (), (secrets))
struct PassedCondition {
  std::optional<PassedDeferral> deferral;
  Json others;
};
BOOST_DESCRIBE_STRUCT(PassedCondition, (), (deferral))

/// What an import depended on: files and folders, present or not; environment variables; and the working folder.
struct ImportInputs {
  Names paths, environment;
  bool working_folder = false;
  Json others;
};
BOOST_DESCRIBE_STRUCT(ImportInputs, (), (paths, environment, working_folder))

/// A file of the dags folder that a worker lacks, or has another version of.
struct AwaitedFile {
  std::string name, digest;
};
BOOST_DESCRIBE_STRUCT(AwaitedFile, (), (name, digest))

/// How a job ended: its child's `done`, or what a runner, a worker or the engine concluded in its place.
struct JobResult {
  /// A load or a helper job has one only if it did not get to its end.
  std::optional<Ending> outcome;
  /// One line on why it failed or was skipped, or why `check_conf` or `check_answer` refuses.
  std::optional<std::string> error;
  /// It passed its `limit` or its task's timeout.
  bool timed_out = false;
  /// The runner gave up on it, and `output` is the last that it printed.
  bool abandoned = false;
  std::optional<std::string> output;
  /// There was no room to start it, so the engine sends it again: without `warm`, if it `needs_fresh_import`.
  bool shortage = false, needs_fresh_import = false;
  /// The secrets that the runner found in this result and in the job's requests. They are masked wherever they go next.
  Secrets secrets;
  std::optional<Instant> ended_at;

  // Of an attempt, a callback or a trigger. Outcome explains the first four, and those that are in `others`.
  std::vector<std::pair<std::string, std::string>> xcoms;
  std::optional<PassedCondition> wait;
  Json rendered;
  std::optional<Instant> started_at;
  /// The file gave no such DAG or task.
  bool not_in_file = false;
  /// The child now waits for the try's callbacks. Its `helpers` are processes that will end with it.
  bool stay = false;
  std::vector<int> helpers;
  /// Why a worker gives the attempt back.
  std::optional<AwaitedFile> awaited_file;

  /// A load's documents. Null if the job was lost.
  Json dags;
  /// Of a load. A helper job has `errors` in place of an answer, and `warnings` beside one.
  std::vector<Diagnostic> errors, warnings;
  std::optional<ImportInputs> inputs;
  /// Why another load could differ although no input has changed, such as "clock" or "network".
  Names volatile_;
  /// Of `warm`: the child has imported the file, and is now an interpreter.
  bool ok = false;
  /// Of `render`: the name and the text of each template field.
  std::optional<std::vector<std::pair<std::string, std::string>>> fields;
  /// Of `survey`: for the first so many files, a load's result with `dags` as text, or null to have it loaded alone.
  Json files;
  /// Of `timetable`: a list of ScheduledRun.
  Json runs;
  /// Of `secret`: the Variable's text or the Connection, if the backend has it.
  Json value;
  /// Of `listen`: those that plugins' listeners have.
  Names hooks;
  /// Of `check_answer`: the input, with its defaults filled in.
  std::optional<std::string> input;
  Json others;
};
BOOST_DESCRIBE_STRUCT(JobResult, (),
                      (outcome, error, timed_out, abandoned, output, shortage, needs_fresh_import, secrets, ended_at,
                       xcoms, wait, rendered, started_at, not_in_file, stay, helpers, awaited_file, dags, errors,
                       warnings, inputs, volatile_, ok, fields, files, runs, value, hooks, input))

/// Both give a failure for what cannot be read.
[[nodiscard]] JobResult read_result(Json json);
[[nodiscard]] Outcome read_outcome(const JobResult& result);

/// The result of a job that met a Shortage.
[[nodiscard]] inline JobResult not_started_for_now(const std::string& why) {
  return {.outcome = Ending::NotStarted, .error = why, .shortage = true};
}

}  // namespace etesian
