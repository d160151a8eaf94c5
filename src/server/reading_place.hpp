#pragma once

#include <chrono>

namespace etesian::api {

/// Held while a request reads. There is one place fewer than there are cores, so that no number of clients takes them
/// all from the scheduler and its tasks. A place lapses after 100 ms, so a slow query holds nobody up for longer.
class ReadingPlace {
 public:
  /// Waits for one.
  ReadingPlace();
  ReadingPlace(const ReadingPlace&) = delete;
  ReadingPlace& operator=(const ReadingPlace&) = delete;
  ~ReadingPlace();

 private:
  std::chrono::steady_clock::time_point lapses_at_;
};

}  // namespace etesian::api
