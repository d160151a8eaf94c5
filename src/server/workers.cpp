#include "server/workers.hpp"

#include <malloc.h>
#include <unistd.h>

#include <system_error>

#include "server/desk.hpp"

namespace etesian::api {
namespace {

constexpr size_t most_workers = 8;
constexpr auto desk_idle_time = std::chrono::seconds(15);
/// These bound the caches of a Desk that is never idle. Each request can leave a prepared statement of its own.
constexpr auto desk_lifetime = std::chrono::minutes(10);
constexpr int most_jobs_at_a_desk = 1000;

}  // namespace

Workers::Workers(const Settings& settings) : settings_(settings) {
  threads_.emplace_back([this] { work(); });
}

void Workers::submit(Job job) {
  const std::scoped_lock lock(mutex_);
  if (is_stopping_) return;
  jobs_.push_back(std::move(job));
  if (!idle_.empty()) {
    idle_.back()->notify_one();
    idle_.pop_back();
  } else if (threads_.size() < most_workers) {
    try {
      threads_.emplace_back([this] { work(); });
    } catch (const std::system_error&) {
      // Tasks have used up the limit on processes. The job waits for a thread that we already have.
      return;
    }
  }
}

void Workers::stop() {
  {
    const std::scoped_lock lock(mutex_);
    is_stopping_ = true;
    jobs_.clear();
    for (std::condition_variable* wake : std::exchange(idle_, {})) wake->notify_one();
  }
  threads_.clear();
}

void Workers::work() {
  // On Linux this concerns the calling thread alone.
  std::ignore = nice(5);
  std::optional<Desk> desk;
  std::chrono::steady_clock::time_point desk_expiry;
  int jobs_at_desk = 0;
  std::condition_variable wake;
  const auto is_wanted = [&] { return std::ranges::count(idle_, &wake) == 0; };
  std::unique_lock lock(mutex_);
  while (!is_stopping_) {
    if (!jobs_.empty()) {
      Job job = std::move(jobs_.front());
      jobs_.pop_front();
      lock.unlock();
      if (const auto now = std::chrono::steady_clock::now();
          !desk || now > desk_expiry || ++jobs_at_desk == most_jobs_at_a_desk) {
        jobs_at_desk = 0;
        desk.emplace(settings_);
        desk_expiry = now + desk_lifetime;
      }
      std::exchange(job, nullptr)(*desk);
      lock.lock();
      continue;
    }
    idle_.push_back(&wake);
    if (wake.wait_for(lock, desk_idle_time, is_wanted)) continue;
    lock.unlock();
    desk.reset();
    malloc_trim(0);
    lock.lock();
    wake.wait(lock, is_wanted);
  }
}

}  // namespace etesian::api
