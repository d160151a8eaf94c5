#pragma once

#include "config/settings.hpp"
#include "store/store.hpp"

// How the scheduler is doing, for other threads and processes to read. It is a file, since a commit every second would
// keep the disk awake, and a database that cannot be written is one of the things to report.
namespace etesian {

struct Heartbeat {
  std::optional<Instant> last_beat;
  /// It holds the lock, and its loop has turned in the last 30 s.
  bool is_alive = false;
  bool can_store = true;
};

void write_heartbeat(const Settings& settings, bool can_store);
[[nodiscard]] Heartbeat read_heartbeat(Store& store, const Settings& settings);

}  // namespace etesian
