#pragma once

#include <sys/types.h>

#include <set>

#include "config/settings.hpp"

namespace etesian {

struct Program {
  /// The first is looked up on PATH.
  std::vector<std::string> words;
  Environment environment;
  std::optional<Path> folder;
  /// What becomes descriptors 0, 1, 2 and so on; -1 is /dev/null.
  std::vector<int> descriptors;
};

/// Starts a program in a session of its own, with default signal handling, or throws a Failure.
pid_t spawn(const Program& program);

/// "exited with status 3", "was killed by SIGKILL".
[[nodiscard]] std::string describe_exit(int status);

/// Every process that came from one start: those in its session, their descendants, and those that left both behind but
/// still have its mark in their environment.
class Family {
 public:
  /// A killed process that lasts longer is stuck in the kernel, as on a dead mount, and will run no more code.
  static constexpr std::chrono::seconds longest_death{10};

  /// `mark` is "NAME=value".
  explicit Family(std::string mark) : mark_(std::move(mark)) {}

  void add_session(pid_t leader) { sessions_.insert(leader); }
  /// Signals each live member but `spared`, and returns how many there were. Signal 0 only counts.
  int signal(int number, pid_t spared = 0);
  /// Returns once every member is dead.
  void destroy();

 private:
  std::string mark_;
  std::set<pid_t> sessions_;
};

}  // namespace etesian
