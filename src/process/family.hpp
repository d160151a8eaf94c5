#pragma once

#include <sys/types.h>

#include <chrono>
#include <set>
#include <string>
#include <utility>

#include "process/mark.hpp"

namespace etesian {

/// The first process of a job, which leads its session. `began` distinguishes it from a later one with its pid.
struct SessionLeader {
  pid_t pid = 0;
  /// In clock ticks since the boot.
  long long began = 0;

  [[nodiscard]] static SessionLeader of(pid_t pid);
};

/// Members of a family that are neither signalled nor counted.
struct Spared {
  std::set<pid_t> processes, groups;
};

/// The members of a family that were alive when it was signalled.
struct Survivors {
  int signalled = 0;
  /// Empty, or a sentence that names those that we cannot kill, such as another user's under `sudo`.
  std::string beyond_reach;

  [[nodiscard]] bool any() const { return signalled > 0 || !beyond_reach.empty(); }
};

/// All the processes of one job or runner: those in its sessions, their descendants, and any others that carry its
/// ProcessMark, such as a daemon that has detached itself.
class Family {
 public:
  /// A killed process that lasts longer is stuck in the kernel, as on a dead mount, and will run no more code.
  static constexpr std::chrono::seconds longest_death{10};

  explicit Family(ProcessMark mark) : mark_(std::move(mark)) {}

  [[nodiscard]] const ProcessMark& mark() const { return mark_; }
  void add_session(pid_t leader) { sessions_.insert(leader); }
  /// For a session of a runner that has died. If the leader has gone too, unrelated processes may have reused its id,
  /// so the session's processes are waited for, but killed only if one of them has the mark.
  void add_earlier_session(const SessionLeader& leader);

  /// Signal 0 sends nothing, and only counts the members.
  Survivors signal(int number, const Spared& spared = {});
  /// Returns once every member that we may kill is dead.
  void destroy();

 private:
  ProcessMark mark_;
  std::set<pid_t> sessions_, doubtful_sessions_;
};

}  // namespace etesian
