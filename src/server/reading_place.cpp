#include "server/reading_place.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

namespace etesian::api {
namespace {

struct Places {
  const size_t count = std::max(std::thread::hardware_concurrency(), 2U) - 1;
  std::mutex mutex;
  std::condition_variable freed;
  /// When each lapses.
  std::multiset<std::chrono::steady_clock::time_point> taken;
};

Places& reading_places() {
  static Places places;
  return places;
}

}  // namespace

ReadingPlace::ReadingPlace() {
  Places& places = reading_places();
  std::unique_lock lock(places.mutex);
  while (places.taken.size() >= places.count) {
    const auto earliest = *places.taken.begin();
    if (earliest <= std::chrono::steady_clock::now()) {
      places.taken.erase(places.taken.begin());
    } else {
      places.freed.wait_until(lock, earliest);
    }
  }
  lapses_at_ = std::chrono::steady_clock::now() + std::chrono::milliseconds(100);
  places.taken.insert(lapses_at_);
}

ReadingPlace::~ReadingPlace() {
  Places& places = reading_places();
  const std::scoped_lock lock(places.mutex);
  if (const auto own = places.taken.find(lapses_at_); own != places.taken.end()) places.taken.erase(own);
  places.freed.notify_one();
}

}  // namespace etesian::api
