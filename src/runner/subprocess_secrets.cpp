#include "runner/subprocess_secrets.hpp"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/text.hpp"
#include "runner/job.hpp"
#include "runner/task_settings.hpp"

namespace etesian {
namespace {

/// Calls bind or connect. The address is an abstract one, since a runner may have no folder.
Descriptor socket_of_runner(const Settings& settings, int (*attach)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format_to(address.sun_path + 1, "etesian-{}", digest(settings.environment().at(runner_mark)));
  Descriptor result(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!result || attach(result.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return {};
  return result;
}

/// An abstract address has no permissions.
bool peer_is_same_user(const Descriptor& connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

}  // namespace

void tell_runner_of_secrets(const Settings& settings, const Secrets& secrets) {
  if (secrets.empty() || !is_in_task(settings)) return;
  const Descriptor runner = socket_of_runner(settings, connect);
  if (!peer_is_same_user(runner)) return;
  const auto attempt = settings.environment().find(attempt_mark);
  const Json message{{"id", attempt == settings.environment().end() ? "" : attempt->second}, {"mask", secrets}};
  if (char done = 0; write_all(runner.get(), to_text(message) + '\n'))
    std::ignore = TEMP_FAILURE_RETRY(read(runner.get(), &done, 1));
}

SubprocessSecrets::SubprocessSecrets(EventLoop& loop, const Settings& settings, Learn learn)
    : loop_(loop), learn_(std::move(learn)), listener_(socket_of_runner(settings, bind)) {
  if (!listener_ || listen(listener_.get(), SOMAXCONN) != 0) fail_with_errno("listen for the secrets of subprocesses");
  listening_ = loop_.on_readable(listener_.get(), [this] { accept_caller(); });
}

void SubprocessSecrets::accept_caller() {
  Descriptor connection(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (!peer_is_same_user(connection)) return;
  const auto caller = callers_.emplace(callers_.end(), loop_, std::move(connection));
  caller->on_close = [this, caller] { callers_.erase(caller); };
  caller->on_message = [this, caller](Json& message) {
    try {
      learn_(message.at("id"), message.at("mask").get<Secrets>());
    } catch (const Json::exception&) {
      // Users' code can connect too, and must not end the runner by it.
    }
    callers_.erase(caller);
  };
}

}  // namespace etesian
