#include "process/spawn.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <sstream>
#include <thread>

#include "base/text.hpp"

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

struct Process {
  pid_t pid = 0, parent = 0, session = 0;
};

std::vector<Process> live_processes() {
  std::vector<Process> found;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const auto pid = parse_integer(entry.path().filename().string());
    if (!pid) continue;
    const Result<std::string> stat = read_file(entry.path() / "stat");
    if (!stat) continue;
    // The name comes first, in brackets, and may hold anything.
    std::istringstream fields(stat->substr(stat->rfind(')') + 1));
    Process process{static_cast<pid_t>(*pid)};
    char state = 0;
    pid_t group = 0;
    if (fields >> state >> process.parent >> group >> process.session && state != 'Z') found.push_back(process);
  }
  return found;
}

bool has_mark(pid_t pid, const std::string& mark) {
  const Result<std::string> environment = read_file(fmt::format("/proc/{}/environ", pid));
  return environment && ('\0' + *environment).find('\0' + mark + '\0') != std::string::npos;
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
  if (error != 0) fail_with_errno("start " + words[0]);
  return pid;
}

std::string describe_exit(int status) {
  if (WIFEXITED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  const char* name = sigabbrev_np(WTERMSIG(status));
  return name != nullptr ? fmt::format("was killed by SIG{}", name)
                         : fmt::format("was killed by signal {}", WTERMSIG(status));
}

int Family::signal(int number, pid_t spared) {
  std::vector<Process> others = live_processes();
  // Whoever asks is no member, even if a task started it.
  std::erase_if(others,
                [own = getsid(0)](const Process& process) { return process.session == own || process.session <= 1; });
  for (const Process& process : others) {
    if (!sessions_.contains(process.session) && has_mark(process.pid, mark_)) sessions_.insert(process.session);
  }
  // Sessions are remembered, since a member's children are adopted by others once it dies.
  std::set<pid_t> members;
  const auto join = [&](const Process& process) {
    if (!sessions_.contains(process.session) && !members.contains(process.parent)) return false;
    sessions_.insert(process.session);
    members.insert(process.pid);
    return true;
  };
  while (std::erase_if(others, join) > 0) {
  }
  members.erase(spared);
  return static_cast<int>(std::ranges::count_if(members, [&](pid_t pid) { return kill(pid, number) == 0; }));
}

void Family::destroy() {
  const auto give_up = std::chrono::steady_clock::now() + longest_death;
  while (signal(SIGKILL) > 0 && std::chrono::steady_clock::now() < give_up) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

}  // namespace etesian
