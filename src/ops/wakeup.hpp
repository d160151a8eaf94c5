#pragma once

#include "config/settings.hpp"
#include "process/event_loop.hpp"
#include "store/store.hpp"

// How the scheduler is woken: through a FIFO beside SQLite's file, or by PostgreSQL's NOTIFY. A wakeup can be lost, so
// it also looks on a timer.
namespace etesian {

/// The bytes that the wakeup channel carries.
enum class WakeReason : char { Queued = 'm', Rescan = 'r', Result = 'e' };
void wake_service(Store& store, const Settings& settings, WakeReason reason);

class Wakeup {
 public:
  /// `on_wake` gets a byte for each WakeReason.
  Wakeup(EventLoop& loop, const Store& store, const Settings& settings, std::function<void(std::string_view)> on_wake);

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
