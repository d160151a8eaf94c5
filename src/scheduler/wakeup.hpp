#pragma once

#include "config/settings.hpp"
#include "process/event_loop.hpp"
#include "store/server.hpp"

// How the scheduler is woken: through a FIFO beside SQLite's file, or by PostgreSQL's NOTIFY. A ring can be lost, so it
// also looks on a timer.
namespace etesian {

/// The bytes that the wakeup channel carries.
enum class WakeReason : char { Command = 'm', Rescan = 'r', Result = 'e' };
void wake_service(Database& database, const Settings& settings, WakeReason reason);

class Wakeup {
 public:
  /// `on_wake` gets a byte for each WakeReason.
  Wakeup(EventLoop& loop, const Database& database, const Settings& settings,
         std::function<void(std::string_view)> on_wake);

 private:
  void listen();

  EventLoop& loop_;
  std::optional<ServerAddress> server_;
  std::function<void(std::string_view)> on_wake_;
  std::optional<NotificationReceiver> receiver_;
  Descriptor descriptor_;
  Subscription arrivals_, retry_;
};

}  // namespace etesian
