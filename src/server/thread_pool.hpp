#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "config/settings.hpp"
#include "server/http.hpp"

namespace etesian::api {

/// The threads that answer requests. Each has a ThreadContext, which it gives up when idle, and runs at a lower
/// priority than the scheduler.
class ThreadPool {
 public:
  using Job = std::function<void(ThreadContext&)>;

  explicit ThreadPool(const Settings& settings);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool() { stop(); }

  /// A job must not throw.
  void submit(Job job);
  /// Waits for the jobs that have started, and drops the rest.
  void stop();

 private:
  void work();

  const Settings& settings_;
  std::mutex mutex_;
  std::deque<Job> jobs_;
  /// The last to become idle gets the next job, so a light load keeps one ThreadContext warm and the others closed.
  std::vector<std::condition_variable*> idle_;
  std::vector<std::jthread> threads_;
  bool is_stopping_ = false;
};

}  // namespace etesian::api
