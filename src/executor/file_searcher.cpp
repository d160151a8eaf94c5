#include "executor/file_searcher.hpp"

#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include <mutex>
#include <thread>

#include "base/files.hpp"
#include "executor/file_probe.hpp"

namespace etesian {

struct FileSearcher::Answers {
  void find(const Pattern& pattern) {
    // On Linux this is the thread's own priority, and tasks matter more than it.
    setpriority(PRIO_PROCESS, 0, 10);
    const bool is_found = file_exists(pattern.first, pattern.second);
    const std::scoped_lock lock(mutex);
    ready.emplace_back(pattern, is_found);
    eventfd_write(wakeup.get(), 1);
  }

  Descriptor wakeup{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  std::mutex mutex;
  std::vector<std::pair<Pattern, bool>> ready;
};

void FileSearcher::search(const std::string& pattern, bool recursive, Then then) {
  const auto [entry, is_new] = searches_.try_emplace({pattern, recursive});
  entry->second.waiting.push_back(std::move(then));
  if (is_new) queue_.push_back(entry->first);
  start_next();
}

void FileSearcher::start_next() {
  constexpr int most_turns = 4;
  while (!queue_.empty() && turns_ < most_turns) {
    try {
      if (!answers_) {
        auto answers = std::make_shared<Answers>();
        arrivals_ = loop_.on_readable(answers->wakeup.get(), [this] { take_answers(); });
        answers_ = std::move(answers);
      }
      std::thread([answers = answers_, pattern = queue_.front()] { answers->find(pattern); }).detach();
    } catch (const std::runtime_error&) {
      // There is no thread or descriptor to be had just now, which is no fault of the sensor's.
      retry_ = loop_.after(std::chrono::seconds(1), [this] { start_next(); });
      return;
    }
    Search& begun = searches_.at(queue_.front());
    queue_.pop_front();
    begun.served = std::exchange(begun.waiting, {});
    ++turns_;
    // A slow search gives up its turn, or a few such would keep every other sensor waiting.
    begun.turn = loop_.after(std::chrono::seconds(1), [this, &begun] {
      begun.turn.reset();
      --turns_;
      start_next();
    });
  }
}

void FileSearcher::take_answers() {
  std::unique_lock lock(answers_->mutex);
  eventfd_t count = 0;
  eventfd_read(answers_->wakeup.get(), &count);
  const std::vector<std::pair<Pattern, bool>> ready = std::exchange(answers_->ready, {});
  lock.unlock();
  for (const auto& [pattern, is_found] : ready) {
    Search& ended = searches_.at(pattern);
    if (std::exchange(ended.turn, nullptr)) --turns_;
    const std::vector<Then> served = std::exchange(ended.served, {});
    if (ended.waiting.empty()) {
      searches_.erase(pattern);
    } else {
      queue_.push_back(pattern);
    }
    for (const Then& then : served) then(is_found);
  }
  start_next();
}

}  // namespace etesian
