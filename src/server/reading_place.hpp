#pragma once

#include <chrono>

namespace etesian::api {

/// A permit that a request holds while it reads. There is one fewer than there are cores, so clients cannot take every
/// core from the scheduler and its tasks. A permit expires after 100 ms, so a slow query holds nobody up for longer.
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
