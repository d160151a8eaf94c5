#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "base/files.hpp"

namespace etesian {

/// Removes folders on a thread of its own, since one that a task has filled would hold up every other task.
/// Its destructor waits for those that it has been given.
class TempDirCleaner {
 public:
  void remove(Path folder);

 private:
  void work(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::vector<Path> folders_;
  /// Started on first use.
  std::jthread thread_;
};

}  // namespace etesian
