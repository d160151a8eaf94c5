#pragma once

#include <functional>
#include <memory>

#include "base/instant.hpp"

namespace etesian {

/// Dropping it cancels what it stands for, even from inside the handler.
using Subscription = std::shared_ptr<void>;

/// One thread's loop. It keeps Asio, which is slow to compile, in one file.
class EventLoop {
 public:
  using Handler = std::function<void()>;

  EventLoop();
  EventLoop(const EventLoop&) = delete;
  EventLoop& operator=(const EventLoop&) = delete;
  ~EventLoop();

  /// These repeat. Drop the subscription before closing the descriptor.
  [[nodiscard]] Subscription on_readable(int descriptor, Handler handler);
  [[nodiscard]] Subscription on_writable(int descriptor, Handler handler);
  [[nodiscard]] Subscription on_signal(int signal, Handler handler);
  [[nodiscard]] Subscription every(Duration period, Handler handler);

  [[nodiscard]] Subscription after(Duration delay, Handler handler);
  /// Runs it once the handlers that are ready now have run.
  void post(Handler handler);
  /// As `after`, for work that nothing cancels.
  void post_after(Duration delay, Handler handler);

  void run_until(const std::function<bool()>& done);

 private:
  struct Context;
  std::unique_ptr<Context> context_;
};

}  // namespace etesian
