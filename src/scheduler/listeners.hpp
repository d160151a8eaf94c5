#pragma once

#include <map>

#include "loader/helper_jobs.hpp"

namespace etesian {

/// The service's side of plugins' listeners. It finds their hooks, and calls those that belong to no run: of the
/// service's own life, of assets and of import errors. Unlike the core's callbacks, these are not stored.
class Listeners {
 public:
  /// Waits while Python imports the plugins and calls `on_starting`.
  Listeners(EventLoop& loop, const Settings& settings, Store& store, HelperJobs& helpers);

  [[nodiscard]] const Names& hooks() const { return hooks_; }
  /// Waits for what is yet to be told, and for `before_stopping`.
  void tell_of_stop();

 private:
  /// What has happened since the last look, as [hook, subject] pairs.
  Json news();
  void look();

  EventLoop& loop_;
  Store& store_;
  HelperJobs& helpers_;
  Names hooks_;
  long long last_asset_ = 0, last_alias_ = 0, last_event_ = 0;
  /// When each file that has errors was loaded.
  std::map<std::string, Instant> broken_;
  bool is_telling_ = false;
  Subscription looks_;
};

/// The hooks for `dags test`, which starts no Python for this if the home has no plugin and sends no lineage.
[[nodiscard]] Names hooks_for_test(HelperJobs& helpers, const Settings& settings);

}  // namespace etesian
