#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>

namespace etesian {

/// The variables by which processes are traced back to their attempt and their runner.
constexpr const char* attempt_mark = "ETESIAN_ATTEMPT";
constexpr const char* runner_mark = "ETESIAN_RUNNER";

/// What every process of an attempt, or of a runner, inherits. It has two forms, and either identifies a process.
///
/// One is a variable, which is missing from a process that has cleared its environment or was forked from Python.
/// The other is a number, kept in the limit on file locks: Linux passes that limit on, shows it to every user, and has
/// not enforced it since 2.4. Unlike a subreaper for each attempt, it costs no process and outlasts a crash.
class ProcessMark {
 public:
  /// An attempt's mark includes its runner's.
  [[nodiscard]] static ProcessMark of_runner(const std::string& runner);
  [[nodiscard]] static ProcessMark of_attempt(const std::string& runner, const std::string& attempt);

  /// Gives the number to a process, and so to those that it starts from now on. 0 is this process.
  void put_on(pid_t pid) const;
  [[nodiscard]] bool is_on(pid_t pid) const;

 private:
  /// "NAME=value".
  std::string variable_;
  uint64_t number_ = 0;
  /// How many low bits of the number `is_on` ignores. A runner's mark ignores those that say which attempt it is.
  int free_bits_ = 0;
};

}  // namespace etesian
