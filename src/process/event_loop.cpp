#include "process/event_loop.hpp"

#include <fcntl.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>

namespace etesian {
namespace {

namespace asio = boost::asio;
using Stream = asio::posix::stream_descriptor;
using Completion = std::function<void(const boost::system::error_code&)>;

/// `wait` starts one wait, and owns the Asio object that it is on.
struct Waiter {
  std::function<void(Completion)> wait;
  EventLoop::Handler handler;
  bool repeats;
};

void arm(const std::shared_ptr<Waiter>& waiter) {
  waiter->wait([weak = std::weak_ptr(waiter)](const boost::system::error_code& error) {
    if (error || weak.expired()) return;
    // A copy, because the handler may drop its own subscription.
    const EventLoop::Handler handler = weak.lock()->handler;
    handler();
    if (const auto again = weak.lock(); again && again->repeats) arm(again);
  });
}

Subscription subscribe(std::function<void(Completion)> wait, EventLoop::Handler handler, bool repeats = true) {
  auto waiter = std::make_shared<Waiter>(std::move(wait), std::move(handler), repeats);
  arm(waiter);
  return waiter;
}

std::function<void(Completion)> wait_for_time(asio::io_context& io, Duration delay) {
  return [timer = std::make_shared<asio::steady_timer>(io), delay](Completion done) {
    // Years in microseconds would overflow the timer's nanoseconds.
    timer->expires_after(std::min<Duration>(delay, std::chrono::years(100)));
    timer->async_wait(std::move(done));
  };
}

}  // namespace

struct EventLoop::Context {
  asio::io_context io{1};
};

EventLoop::EventLoop() : context_(std::make_unique<Context>()) {}
EventLoop::~EventLoop() = default;

Subscription EventLoop::on_readable(int descriptor, Handler handler) {
  const std::shared_ptr<Stream> stream(new Stream(context_->io, descriptor), [](Stream* borrower) {
    borrower->release();
    delete borrower;
  });
  return subscribe([stream](Completion done) { stream->async_wait(Stream::wait_read, std::move(done)); },
                   std::move(handler));
}

Subscription EventLoop::on_writable(int descriptor, Handler handler) {
  // Asio registers a descriptor only once, and this one is usually being read too.
  const auto stream = std::make_shared<Stream>(context_->io, fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
  return subscribe([stream](Completion done) { stream->async_wait(Stream::wait_write, std::move(done)); },
                   std::move(handler));
}

Subscription EventLoop::on_signal(int signal, Handler handler) {
  const auto set = std::make_shared<asio::signal_set>(context_->io, signal);
  const auto wait = [set](Completion done) {
    set->async_wait([done = std::move(done)](const boost::system::error_code& error, int) { done(error); });
  };
  return subscribe(wait, std::move(handler));
}

Subscription EventLoop::every(Duration period, Handler handler) {
  return subscribe(wait_for_time(context_->io, period), std::move(handler));
}

Subscription EventLoop::after(Duration delay, Handler handler) {
  return subscribe(wait_for_time(context_->io, delay), std::move(handler), false);
}

void EventLoop::post(Handler handler) { asio::post(context_->io, std::move(handler)); }

void EventLoop::post_after(Duration delay, Handler handler) {
  const auto wait = wait_for_time(context_->io, delay);
  // The completion holds `wait`, and so the timer.
  wait([wait, handler = std::move(handler)](const boost::system::error_code&) { handler(); });
}

void EventLoop::run_until(const std::function<bool()>& done) {
  while (!done()) {
    context_->io.restart();
    ensure(context_->io.run_one() > 0, "something can still happen while we wait");
  }
}

}  // namespace etesian
