#pragma once

#include <map>

#include "config/masker.hpp"
#include "protocol/job_payload.hpp"

namespace etesian {

/// A BashOperator whose templates have been rendered.
struct BashCommand {
  std::string command;
  std::map<std::string, std::string> env;
  /// Whether `env` adds to the runner's environment, or replaces it.
  bool inherits_env = true;
  std::optional<std::string> cwd;
  std::vector<int> skip_exit_codes;
  bool pushes_xcom = true;
  std::optional<Duration> timeout;
  /// The command is a script's text, so it runs from a private file: in the working folder, or else a temporary one.
  bool is_script = false, script_is_in_cwd = false;
};
BOOST_DESCRIBE_STRUCT(BashCommand, (),
                      (command, env, inherits_env, cwd, skip_exit_codes, pushes_xcom, timeout, is_script,
                       script_is_in_cwd))

/// What a try's templates gave: an object with each template field, and the label from `map_index_template`.
struct RenderedTemplates {
  Json fields;
  std::optional<std::string> map_label;
  Json others;
};
BOOST_DESCRIBE_STRUCT(RenderedTemplates, (), (fields, map_label))

/// An interpreter that has imported a file, by doing `job`. Jobs with the same `key` are forked from the same one.
struct WarmInterpreter {
  std::string key;
  JobPayload job;
};
BOOST_DESCRIBE_STRUCT(WarmInterpreter, (), (key, job))

/// What the engine asks a runner to run: the first that it has of `trigger`, `bash` and `python`.
struct JobSpec {
  std::optional<JobPayload> trigger;
  std::optional<BashCommand> bash;
  /// The fields that `bash` was made from, which come back masked in the result.
  std::optional<RenderedTemplates> rendered;
  /// A child of the bare interpreter does it, unless there is a C++ DAG `program` or a `warm` interpreter.
  std::optional<JobPayload> python;
  std::string program;
  /// Python imports the plugins, and then becomes the `program`.
  bool after_plugins = false;
  std::optional<WarmInterpreter> warm;
  /// How long `python` may take in all.
  std::optional<Nullable<Duration>> limit;
  /// Names a task instance. A callback that `joins` runs in the process of its try, which has the exception.
  std::string line;
  bool joins = false;
  /// The file that its output is added to, whether the engine is sent that too, and what to hide in both.
  std::string log;
  std::optional<bool> echo;
  std::optional<Secrets> mask;
  /// Only the engine that asked has a use for the result, so the job is not in the journal, and ends with that engine.
  bool transient = false;
  /// The runner is to say `started` once the job has a process.
  bool confirm = false;
  /// When a worker's lease is about to run out, on the monotonic clock. The job is killed then.
  std::optional<Duration> kill_at;
  Json others;
};
BOOST_DESCRIBE_STRUCT(JobSpec, (),
                      (trigger, bash, rendered, python, program, after_plugins, warm, limit, line, joins, log, echo,
                       mask, transient, confirm, kill_at))

}  // namespace etesian
