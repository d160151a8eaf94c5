#pragma once

#include "ops/service_location.hpp"

namespace etesian {

/// Being the one scheduler that writes. On SQLite a second is refused, and on PostgreSQL it stands by.
class Leadership {
 public:
  /// On SQLite it takes the lock, or throws a Failure.
  Leadership(const Settings& settings, Store& store);

  /// Returns nothing if we now lead, or else why not. After that, each reconnection must win the lock again; if another
  /// scheduler has led meanwhile, this process starts afresh as a standby.
  [[nodiscard]] std::optional<std::string> try_to_take();
  /// Whether the lock has been lost and won since the last call, so a subcommand may have written meanwhile.
  [[nodiscard]] bool was_interrupted() { return std::exchange(was_interrupted_, false); }
  /// Throws a StoreFailure unless the server confirms that we lead.
  void confirm();

 private:
  std::optional<std::string> claim();
  void resume();

  const Settings& settings_;
  Store& store_;
  Descriptor lock_;
  std::string id_;
  Duration patience_;
  bool was_interrupted_ = false;
};

/// Runs a scheduler until it returns. One that loses PostgreSQL where it cannot wait for it, as while it takes over, is
/// run again from its start. Its tasks carry on meanwhile, as they do across a restart.
void outlast_the_database(const Settings& settings, const std::function<void()>& serve);

}  // namespace etesian
