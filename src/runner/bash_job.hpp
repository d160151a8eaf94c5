#pragma once

#include "base/described.hpp"
#include "runner/job.hpp"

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

/// As in Airflow, it is over when bash has exited and its output has ended.
class BashJob final : public Job {
 public:
  using Job::Job;
  ~BashJob() override;

  /// Throws a Failure if nothing could be started.
  void start(BashCommand command);
  void stop() override { terminate("the task was stopped"); }

 private:
  Path working_folder();
  /// Returns the name by which Bash finds it from `folder`.
  std::string write_script(const Path& folder);
  void finish(Json result) override;
  void keep_last_line(std::string_view bytes);
  void conclude();
  void terminate(const std::string& why);

  BashCommand command_;
  std::optional<Path> scratch_, script_;
  std::optional<int> status_;
  std::string last_line_;
};

}  // namespace etesian
