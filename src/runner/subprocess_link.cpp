#include "runner/subprocess_link.hpp"

#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/text.hpp"
#include "protocol/runner_message.hpp"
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

/// The process at the other end, if it is this user's. An abstract address has no permissions.
std::optional<pid_t> trusted_peer(const Descriptor& connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  const bool is_known = getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0;
  return is_known && peer.uid == geteuid() ? std::optional(peer.pid) : std::nullopt;
}

Descriptor tell_runner(const Settings& settings, const SubprocessMessage& message) {
  if (!is_in_task(settings)) return {};
  Descriptor runner = socket_of_runner(settings, connect);
  return trusted_peer(runner) && write_all(runner.get(), to_text(message) + '\n') ? std::move(runner) : Descriptor();
}

}  // namespace

void tell_runner_of_secrets(const Settings& settings, const Secrets& secrets) {
  if (secrets.empty()) return;
  const auto attempt = settings.environment().find(attempt_mark);
  const Descriptor runner =
      tell_runner(settings, {attempt == settings.environment().end() ? "" : attempt->second, secrets});
  if (char done = 0; runner) std::ignore = TEMP_FAILURE_RETRY(read(runner.get(), &done, 1));
}

Descriptor tell_runner_of_wait(const Settings& settings) { return tell_runner(settings, {.waits = true}); }

SubprocessLink::SubprocessLink(EventLoop& loop, const Settings& settings, Learn learn, FindLimit find_limit)
    : loop_(loop),
      learn_(std::move(learn)),
      find_limit_(std::move(find_limit)),
      listener_(socket_of_runner(settings, bind)) {
  if (!listener_ || listen(listener_.get(), SOMAXCONN) != 0) fail_with_errno("listen for the secrets of subprocesses");
  listening_ = loop_.on_readable(listener_.get(), [this] { accept_caller(); });
}

void SubprocessLink::accept_caller() {
  Descriptor connection(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  const std::optional<pid_t> peer = trusted_peer(connection);
  if (!peer) return;
  const auto caller = callers_.emplace(callers_.end(), loop_, std::move(connection));
  caller->on_close = [this, caller] { callers_.erase(caller); };
  caller->on_message = [this, caller, peer](Json& json) {
    try {
      const auto message = json.get<SubprocessMessage>();
      if (message.id) learn_(*message.id, message.mask);
      TimeLimit* limit = find_limit_(*peer);
      if (limit != nullptr && message.waits) {
        caller->on_close = [this, caller, wait = limit->begin_wait()] { callers_.erase(caller); };
        return;
      }
      if (limit != nullptr) caller->send(SubprocessMessage{.lost = limit->lost()});
    } catch (const Json::exception&) {
      // Users' code can connect too, and must not end the runner by it.
    }
    callers_.erase(caller);
  };
}

}  // namespace etesian
