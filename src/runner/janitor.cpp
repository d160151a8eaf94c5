#include "runner/janitor.hpp"

#include <unistd.h>

namespace etesian {

void Janitor::remove(Path folder) {
  const std::scoped_lock lock(mutex_);
  folders_.push_back(std::move(folder));
  changed_.notify_one();
}

void Janitor::work(const std::stop_token& stop) {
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
