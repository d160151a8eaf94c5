#pragma once

#include "runner/job.hpp"

namespace etesian {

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
  void finish(JobResult result) override;
  void keep_last_line(std::string_view bytes);
  void conclude();
  void terminate(const std::string& why);

  BashCommand command_;
  std::optional<Path> scratch_, script_;
  std::optional<int> status_;
  std::string last_line_;
};

}  // namespace etesian
