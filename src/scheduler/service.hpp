#pragma once

#include "loader/folder_watcher.hpp"
#include "scheduler/scheduler.hpp"

namespace etesian {

/// The scheduler of a home, with the watcher of its dags folder.
class Service {
 public:
  /// Throws a Failure if another has the home.
  explicit Service(const Settings& settings);

  /// Returns on SIGTERM or SIGINT. Tasks that are running carry on, and the next start collects their results.
  void run();

 private:
  Descriptor lock_;
  Store store_;
  Toolkit kit_;
  bool is_stopping_ = false;
  Subscription on_terminate_, on_interrupt_;
};

/// Opens the home's database, making the home first if need be.
[[nodiscard]] Store open_store(const Settings& settings, Sees sees);

/// Prints a line of the service's own log.
void announce(std::string_view level, std::string_view text);

}  // namespace etesian
