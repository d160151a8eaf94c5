#pragma once

#include <sys/types.h>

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

/// Starts a program in a session of its own, with default signal handling, or throws a Failure, which may be a
/// Shortage.
pid_t spawn(const Program& program);

/// TMPDIR, or else /tmp.
[[nodiscard]] Path temporary_folder(const Environment& environment);

/// "exited with status 3", "was killed by SIGKILL".
[[nodiscard]] std::string describe_exit(int status);

}  // namespace etesian
