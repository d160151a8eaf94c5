#include "process/spawn.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "process/shortage.hpp"

namespace etesian {
namespace {

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) {
    if (text.find('\0') != std::string::npos) throw Failure("a command or its environment holds a NUL character");
    pointers.push_back(text.data());
  }
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

pid_t spawn(const Program& program) {
  std::vector<std::string> words = program.words;
  std::vector<std::string> variables;
  for (const auto& [name, value] : program.environment) variables.push_back(fmt::format("{}={}", name, value));
  const std::vector<char*> arguments = pointers_to(words);
  const std::vector<char*> environment = pointers_to(variables);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  std::vector<Descriptor> moved;
  const int count = static_cast<int>(program.descriptors.size());
  for (int target = 0; target < count; ++target) {
    int source = program.descriptors[target];
    if (source < 0) {
      posix_spawn_file_actions_addopen(&actions, target, "/dev/null", O_RDWR, 0);
      continue;
    }
    // An earlier target would overwrite it.
    if (source < target) source = moved.emplace_back(fcntl(source, F_DUPFD_CLOEXEC, count)).get();
    if (source < 0) {
      posix_spawn_file_actions_destroy(&actions);
      fail_to_start("start " + words[0]);
    }
    posix_spawn_file_actions_adddup2(&actions, source, target);
  }
  posix_spawn_file_actions_addclosefrom_np(&actions, count);
  if (program.folder) posix_spawn_file_actions_addchdir_np(&actions, program.folder->c_str());

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  for (const int ignored : {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM, SIGXFSZ}) sigaddset(&signals, ignored);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  pid_t pid = 0;
  const int error = posix_spawnp(&pid, arguments[0], &actions, &attributes, arguments.data(), environment.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error != 0) fail_to_start("start " + words[0]);
  return pid;
}

Path temporary_folder(const Environment& environment) {
  const auto given = environment.find("TMPDIR");
  return given == environment.end() || given->second.empty() ? "/tmp" : given->second;
}

std::string describe_exit(int status) {
  if (WIFEXITED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  const char* name = sigabbrev_np(WTERMSIG(status));
  return name != nullptr ? fmt::format("was killed by SIG{}", name)
                         : fmt::format("was killed by signal {}", WTERMSIG(status));
}

}  // namespace etesian
