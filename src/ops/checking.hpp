#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "check/project.hpp"
#include "config/settings.hpp"

// The two ways in which the checks are run: by `etesian check`, and beside the service.
namespace etesian {

struct CheckResult {
  check::Report report;
  /// The files that the report is about, and the number of their DAGs.
  std::vector<check::SourceFile> files;
  int dags = 0;
};

/// Loads every DAG anew, into a store in memory. `typed` is a file or a folder, by default the dags folder. A part of
/// the dags folder is checked against the whole of it. `external_dags` adds to the folder's own list.
[[nodiscard]] CheckResult check_path(const Settings& settings, const std::optional<Path>& typed,
                                     const Names& external_dags);

/// Keeps the stored findings up to date, on a thread and a connection of its own, so that no load or turn waits.
class BackgroundChecker {
 public:
  explicit BackgroundChecker(const Settings& settings);
  BackgroundChecker(const BackgroundChecker&) = delete;
  BackgroundChecker& operator=(const BackgroundChecker&) = delete;
  ~BackgroundChecker();

  /// Says that something was loaded or removed. It returns at once.
  void request();

 private:
  enum class Waking { Requested, TimedOut, Stopped };

  void work();
  /// `pause` is how long a request is held back, so that a burst of them costs little.
  Waking rest(Duration pause);

  const Settings& settings_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_requested_ = true, is_stopping_ = false;
  std::thread thread_;
};

}  // namespace etesian
