#pragma once

#include <functional>
#include <list>

#include "config/secrets.hpp"
#include "config/settings.hpp"
#include "process/channel.hpp"
#include "runner/time_limit.hpp"

// A task's subprocess asks the service directly. The runner must still mask the secrets that it gets, and not count
// the time that it waits. Outside a task, the two functions do nothing.
namespace etesian {

/// Returns once the runner above this process masks them.
void tell_runner_of_secrets(const Settings& settings, const Secrets& secrets);

/// Until the result is dropped, this process counts as waiting for the service.
[[nodiscard]] Descriptor tell_runner_of_wait(const Settings& settings);

/// The runner's end of that.
class SubprocessLink {
 public:
  /// `attempt_id` is empty if the subprocess has lost its attempt's mark.
  using Learn = std::function<void(const std::string& attempt_id, const Secrets& secrets)>;
  /// Gives the `execution_timeout` of the task that a process belongs to, or null.
  using FindLimit = std::function<TimeLimit*(pid_t)>;

  SubprocessLink(EventLoop& loop, const Settings& settings, Learn learn, FindLimit find_limit);

 private:
  void accept_caller();

  EventLoop& loop_;
  Learn learn_;
  FindLimit find_limit_;
  Descriptor listener_;
  Subscription listening_;
  std::list<Channel> callers_;
};

}  // namespace etesian
