#include "process/init.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

namespace etesian {
namespace {

/// Returns the service's wait status.
int tend_service(pid_t service, const sigset_t& signals) {
  for (;;) {
    siginfo_t received{};
    if (sigwaitinfo(&signals, &received) < 0) continue;
    // What the terminal sends has reached the service too.
    if (received.si_signo != SIGCHLD && received.si_code != SI_KERNEL) kill(service, received.si_signo);
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended == service) return status;
    }
  }
}

/// A service that has crashed has not stopped its tasks.
void stop_orphans(Duration grace) {
  kill(-1, SIGTERM);
  const auto give_up = std::chrono::steady_clock::now() + grace;
  for (pid_t ended = 0; (ended = waitpid(-1, nullptr, WNOHANG)) >= 0 && std::chrono::steady_clock::now() < give_up;) {
    if (ended == 0) std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

}  // namespace

bool fork_under_init(const Settings& settings) {
  if (getpid() != 1) return false;
  const Duration grace = settings.seconds("core", "killed_task_cleanup_time");
  sigset_t signals, former;
  sigemptyset(&signals);
  for (const int number : {SIGCHLD, SIGTERM, SIGINT, SIGQUIT}) sigaddset(&signals, number);
  sigprocmask(SIG_BLOCK, &signals, &former);
  const pid_t service = fork();
  if (service < 0) fail_with_errno("start the service's process");
  if (service == 0) {
    sigprocmask(SIG_SETMASK, &former, nullptr);
    return true;
  }
  const int status = tend_service(service, signals);
  if (status != 0) stop_orphans(grace);
  _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

}  // namespace etesian
