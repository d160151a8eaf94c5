#include "scheduler/doorbell.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "scheduler/leadership.hpp"

namespace etesian {

void ring_service(Database& database, const Settings& settings, Ring ring) {
  const std::string message(1, static_cast<char>(ring));
  if (database.server()) return notify(database, message);
  // Opened for reading too, so that a service that has just died cannot cause a SIGPIPE.
  const Descriptor bell(open((service_folder(settings) / "doorbell").c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
  if (bell) std::ignore = write_all(bell.get(), message);
}

Doorbell::Doorbell(EventLoop& loop, const Database& database, const Settings& settings,
                   std::function<void(std::string_view)> on_ring)
    : loop_(loop), server_(database.server()), on_ring_(std::move(on_ring)) {
  if (server_) {
    listen();
    return;
  }
  const Path bell = service_folder(settings) / "doorbell";
  mkfifo(bell.c_str(), 0666);
  descriptor_ = open_file(bell, O_RDWR | O_NONBLOCK);
  rings_ = loop.on_readable(descriptor_.get(), [this] {
    std::array<char, 4096> rung{};
    const ssize_t count = read(descriptor_.get(), rung.data(), rung.size());
    if (count > 0) on_ring_({rung.data(), static_cast<size_t>(count)});
  });
}

void Doorbell::listen() {
  const auto listen_soon = [this] { retry_ = loop_.after(std::chrono::seconds(1), [this] { listen(); }); };
  try {
    listener_.emplace(server_.value());
  } catch (const StoreFailure&) {
    return listen_soon();
  }
  // A copy, since libpq closes its own when the connection is lost.
  descriptor_ = Descriptor(fcntl(listener_->descriptor(), F_DUPFD_CLOEXEC, 0));
  rings_ = loop_.on_readable(descriptor_.get(), [this, listen_soon] {
    const std::optional<std::string> rung = listener_->take();
    if (rung) return on_ring_(*rung);
    listen_soon();
    rings_.reset();
  });
}

}  // namespace etesian
