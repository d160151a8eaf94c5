#include "ops/wakeup.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "ops/service_location.hpp"

namespace etesian {

void wake_service(Store& store, const Settings& settings, WakeReason reason) {
  const std::string message(1, static_cast<char>(reason));
  if (store.server()) return notify(store, message);
  // Opened for reading too, so that a service that has just died cannot cause a SIGPIPE.
  const Descriptor fifo(open((service_folder(settings) / "doorbell").c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
  if (fifo) std::ignore = write_all(fifo.get(), message);
}

Wakeup::Wakeup(EventLoop& loop, const Store& store, const Settings& settings,
               std::function<void(std::string_view)> on_wake)
    : loop_(loop), server_(store.server()), on_wake_(std::move(on_wake)) {
  if (server_) {
    listen();
    return;
  }
  const Path fifo = service_folder(settings) / "doorbell";
  mkfifo(fifo.c_str(), 0666);
  descriptor_ = open_file(fifo, O_RDWR | O_NONBLOCK);
  arrivals_ = loop.on_readable(descriptor_.get(), [this] {
    std::array<char, 4096> reasons{};
    const ssize_t count = read(descriptor_.get(), reasons.data(), reasons.size());
    if (count > 0) on_wake_({reasons.data(), static_cast<size_t>(count)});
  });
}

void Wakeup::listen() {
  const auto listen_soon = [this] { retry_ = loop_.after(std::chrono::seconds(1), [this] { listen(); }); };
  try {
    receiver_.emplace(server_.value());
  } catch (const StoreFailure&) {
    return listen_soon();
  }
  // A copy, since libpq closes its own when the connection is lost.
  descriptor_ = Descriptor(fcntl(receiver_->descriptor(), F_DUPFD_CLOEXEC, 0));
  arrivals_ = loop_.on_readable(descriptor_.get(), [this, listen_soon] {
    const std::optional<std::string> reasons = receiver_->take();
    if (reasons) return on_wake_(*reasons);
    listen_soon();
    arrivals_.reset();
  });
}

}  // namespace etesian
