#pragma once

#include "config/settings.hpp"
#include "process/event_loop.hpp"
#include "store/server.hpp"

// How the scheduler is woken: through a FIFO beside SQLite's file, or by PostgreSQL's NOTIFY. A ring can be lost, so it
// also looks on a timer.
namespace etesian {

/// The bytes that the doorbell carries.
enum class Ring : char { Mail = 'm', Rescan = 'r', Result = 'e' };
void ring_service(Database& database, const Settings& settings, Ring ring);

class Doorbell {
 public:
  /// `on_ring` gets a byte for each Ring.
  Doorbell(EventLoop& loop, const Database& database, const Settings& settings,
           std::function<void(std::string_view)> on_ring);

 private:
  void listen();

  EventLoop& loop_;
  std::optional<ServerAddress> server_;
  std::function<void(std::string_view)> on_ring_;
  std::optional<Listener> listener_;
  Descriptor descriptor_;
  Subscription rings_, retry_;
};

}  // namespace etesian
