#pragma once

#include <algorithm>
#include <deque>

#include "executor/backend.hpp"

namespace etesian {

/// Picks the backend for a launch, and passes what follows to the one that has the attempt. A native operation has
/// none.
class BackendRouter {
 public:
  /// `fallback` accepts every launch, and answers for every open attempt that no other backend knows.
  explicit BackendRouter(std::unique_ptr<ExecutorBackend> fallback) { add(std::move(fallback)); }

  /// It is asked before those that were added earlier.
  void add(std::unique_ptr<ExecutorBackend> backend) { backends_.push_front(std::move(backend)); }
  [[nodiscard]] ExecutorBackend& pick(const Launch& launch) {
    return **std::ranges::find_if(backends_, [&](const auto& backend) { return backend->accepts(launch); });
  }

  void stop(const std::string& id) {
    if (auto* backend = holder(id); backend != nullptr && backend->status(id) == AttemptStatus::Running)
      backend->stop(id);
  }
  void forget(const std::string& id) {
    if (auto* backend = holder(id)) backend->forget(id);
  }
  void acknowledge(const std::string& id) {
    if (auto* backend = holder(id)) backend->acknowledge(id);
  }
  void recover(std::map<std::string, JobHandlers> open) {
    for (const auto& backend : backends_) backend->recover(open);
  }
  void poll() {
    for (const auto& backend : backends_) backend->poll();
  }

 private:
  ExecutorBackend* holder(const std::string& id) {
    const auto has_it = [&](const auto& backend) { return backend->status(id) != AttemptStatus::Unknown; };
    const auto found = std::ranges::find_if(backends_, has_it);
    return found == backends_.end() ? nullptr : found->get();
  }

  std::deque<std::unique_ptr<ExecutorBackend>> backends_;
};

}  // namespace etesian
