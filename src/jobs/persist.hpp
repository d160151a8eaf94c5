#pragma once

#include "process/event_loop.hpp"
#include "store/store.hpp"

namespace etesian {

/// Runs `work` now, and again every second for as long as it throws a StoreFailure, as while the database is away.
inline void persist(EventLoop& loop, const std::function<void()>& work) {
  try {
    work();
  } catch (const StoreFailure&) {
    loop.post_after(std::chrono::seconds(1), [&loop, work] { persist(loop, work); });
  }
}

}  // namespace etesian
