#include "server/thread_pool.hpp"

#include <malloc.h>
#include <unistd.h>

#include <system_error>

#include "server/thread_context.hpp"

namespace etesian::api {
namespace {

constexpr size_t most_workers = 8;
constexpr auto context_idle_time = std::chrono::seconds(15);
/// These bound the caches of a ThreadContext that is never idle. Each request can leave a prepared statement of its
/// own.
constexpr auto context_lifetime = std::chrono::minutes(10);
constexpr int most_jobs_in_a_context = 1000;

}  // namespace

ThreadPool::ThreadPool(const Settings& settings) : settings_(settings) {
  threads_.emplace_back([this] { work(); });
}

void ThreadPool::submit(Job job) {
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

void ThreadPool::stop() {
  {
    const std::scoped_lock lock(mutex_);
    is_stopping_ = true;
    jobs_.clear();
    for (std::condition_variable* wake : std::exchange(idle_, {})) wake->notify_one();
  }
  threads_.clear();
}

void ThreadPool::work() {
  // On Linux this concerns the calling thread alone.
  std::ignore = nice(5);
  std::optional<ThreadContext> context;
  std::chrono::steady_clock::time_point context_expiry;
  int jobs_in_context = 0;
  std::condition_variable wake;
  const auto is_wanted = [&] { return std::ranges::count(idle_, &wake) == 0; };
  std::unique_lock lock(mutex_);
  while (!is_stopping_) {
    if (!jobs_.empty()) {
      Job job = std::move(jobs_.front());
      jobs_.pop_front();
      lock.unlock();
      if (const auto now = std::chrono::steady_clock::now();
          !context || now > context_expiry || ++jobs_in_context == most_jobs_in_a_context) {
        jobs_in_context = 0;
        context.emplace(settings_);
        context_expiry = now + context_lifetime;
      }
      std::exchange(job, nullptr)(*context);
      lock.lock();
      continue;
    }
    idle_.push_back(&wake);
    if (wake.wait_for(lock, context_idle_time, is_wanted)) continue;
    lock.unlock();
    context.reset();
    malloc_trim(0);
    lock.lock();
    wake.wait(lock, is_wanted);
  }
}

}  // namespace etesian::api
