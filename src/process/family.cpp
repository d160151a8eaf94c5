#include "process/family.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <optional>
#include <sstream>
#include <thread>
#include <vector>

#include "base/files.hpp"
#include "base/text.hpp"

namespace etesian {
namespace {

struct Process {
  pid_t pid = 0, parent = 0, group = 0, session = 0;
  long long began = 0;
  bool is_alive = false;
  std::string name;
};

std::optional<Process> read_process(pid_t pid) {
  const Result<std::string> stat = read_file(fmt::format("/proc/{}/stat", pid));
  if (!stat || stat->empty()) return std::nullopt;
  // The name comes first, in brackets, and may hold anything. proc(5) lists the other fields.
  const size_t name_start = stat->find('(') + 1, name_end = stat->rfind(')');
  Process process{.pid = pid, .name = stat->substr(name_start, name_end - name_start)};
  std::istringstream fields(stat->substr(name_end + 1));
  char state = 0;
  int threads = 0;
  std::string unused;
  fields >> state >> process.parent >> process.group >> process.session;
  for (int field = 7; field < 20; ++field) fields >> unused;
  fields >> threads >> unused >> process.began;
  // The main thread can be a zombie while others run.
  process.is_alive = state != 'Z' || threads > 1;
  return process;
}

/// Nothing if we have no descriptor left to look with.
std::optional<std::vector<Process>> live_processes() {
  std::error_code error;
  std::filesystem::directory_iterator entries("/proc", error);
  if (error || !read_process(getpid())) return std::nullopt;
  std::vector<Process> found;
  for (const auto& entry : entries) {
    const auto pid = parse_integer(entry.path().filename().string());
    std::optional<Process> process = pid ? read_process(static_cast<pid_t>(*pid)) : std::nullopt;
    if (process && process->is_alive) found.push_back(std::move(*process));
  }
  return found;
}

/// By whole groups where it can, so as to reach a process that was forked after the members were listed.
void signal_members(const std::vector<Process>& members, int number, const Spared& spared) {
  std::set<pid_t> groups;
  for (const Process& member : members) groups.insert(member.group);
  for (const pid_t pid : spared.processes) groups.erase(getpgid(pid));
  std::erase_if(groups, [&](pid_t group) { return group <= 1 || kill(-group, number) != 0; });
  for (const Process& member : members) {
    if (!groups.contains(getpgid(member.pid))) kill(member.pid, number);
  }
}

std::string name_processes(const std::vector<Process>& processes) {
  const Process& first = processes.front();
  return fmt::format("process {} ({}){}", first.pid, first.name,
                     processes.size() > 1 ? fmt::format(" and {} more", processes.size() - 1) : "");
}

}  // namespace

SessionLeader SessionLeader::of(pid_t pid) { return {pid, read_process(pid).value_or(Process{}).began}; }

void Family::add_earlier_session(const SessionLeader& leader) {
  if (const std::optional<Process> holder = read_process(leader.pid)) {
    if (holder->began == leader.began) sessions_.insert(leader.pid);
    return;
  }
  // A container that has been restarted has none of its old processes, and gives their ids out again.
  if (SessionLeader::of(1).began <= leader.began) doubtful_sessions_.insert(leader.pid);
}

Survivors Family::signal(int number, const Spared& spared) {
  std::optional<std::vector<Process>> listed = live_processes();
  if (!listed) return {.beyond_reach = "etesian has no descriptor left with which to look for its processes"};
  std::vector<Process>& others = *listed;
  // Whoever asks is no member, even if a task started it.
  std::erase_if(others,
                [own = getsid(0)](const Process& process) { return process.session == own || process.session <= 1; });
  // The id of an empty session can be given to another.
  const auto is_empty = [&](pid_t session) { return std::ranges::count(others, session, &Process::session) == 0; };
  std::erase_if(sessions_, is_empty);
  std::erase_if(doubtful_sessions_, is_empty);
  for (const Process& process : others) {
    if (!sessions_.contains(process.session) && mark_.is_on(process.pid)) sessions_.insert(process.session);
  }
  // Sessions are remembered, since a member's children are adopted by others once it dies.
  std::set<pid_t> members;
  std::vector<Process> reachable, unreachable;
  const auto join = [&](const Process& process) {
    if (!sessions_.contains(process.session) && !members.contains(process.parent)) return false;
    sessions_.insert(process.session);
    members.insert(process.pid);
    if (spared.processes.contains(process.pid) || spared.groups.contains(process.group)) return true;
    (kill(process.pid, 0) != 0 && errno == EPERM ? unreachable : reachable).push_back(process);
    return true;
  };
  while (std::erase_if(others, join) > 0) {
  }
  if (number != 0) signal_members(reachable, number, spared);

  Survivors survivors{static_cast<int>(reachable.size())};
  std::erase_if(others, [&](const Process& process) { return !doubtful_sessions_.contains(process.session); });
  if (!unreachable.empty()) {
    survivors.beyond_reach = "etesian may not signal its " + name_processes(unreachable) + ", of another user";
  } else if (!others.empty()) {
    survivors.beyond_reach = "its session still has " + name_processes(others);
  }
  return survivors;
}

void Family::destroy() {
  const auto give_up = std::chrono::steady_clock::now() + longest_death;
  while (signal(SIGKILL).signalled > 0 && std::chrono::steady_clock::now() < give_up) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

}  // namespace etesian
