#include "runner/temp_dir_cleaner.hpp"

#include <unistd.h>

#include <system_error>

namespace etesian {

void TempDirCleaner::remove(Path folder) {
  try {
    if (!thread_.joinable()) thread_ = std::jthread([this](const std::stop_token& stop) { work(stop); });
  } catch (const std::system_error&) {
    // Threads count against the limit on processes.
    std::error_code ignored;
    remove_all(folder, ignored);
    return;
  }
  const std::scoped_lock lock(mutex_);
  folders_.push_back(std::move(folder));
  changed_.notify_one();
}

void TempDirCleaner::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [this] { return !folders_.empty(); })) {
    const std::vector<Path> folders = std::exchange(folders_, {});
    lock.unlock();
    for (const Path& folder : folders) {
      // Most are empty.
      if (std::error_code ignored; rmdir(folder.c_str()) != 0) remove_all(folder, ignored);
    }
    lock.lock();
  }
}

}  // namespace etesian
