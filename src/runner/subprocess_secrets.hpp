#pragma once

#include <functional>
#include <list>

#include "config/secrets.hpp"
#include "config/settings.hpp"
#include "process/channel.hpp"

// A task's subprocess gets its Variables and Connections past the runner, which must still mask them in the task's log.
namespace etesian {

/// Returns once the runner above this process masks them. Outside a task it does nothing.
void tell_runner_of_secrets(const Settings& settings, const Secrets& secrets);

/// The runner's end of that.
class SubprocessSecrets {
 public:
  /// `attempt_id` is empty if the subprocess has lost its attempt's mark.
  using Learn = std::function<void(const std::string& attempt_id, const Secrets& secrets)>;

  SubprocessSecrets(EventLoop& loop, const Settings& settings, Learn learn);

 private:
  void accept_caller();

  EventLoop& loop_;
  Learn learn_;
  Descriptor listener_;
  Subscription listening_;
  std::list<Channel> callers_;
};

}  // namespace etesian
