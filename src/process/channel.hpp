#pragma once

#include "base/files.hpp"
#include "base/json.hpp"
#include "process/event_loop.hpp"

namespace etesian {

/// JSON messages, one a line, on a stream socket. Sending never blocks, and a handler may destroy the channel.
class Channel {
 public:
  Channel(EventLoop& loop, Descriptor socket);
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel() { *alive_ = false; }

  std::function<void(Json&)> on_message = [](Json&) {};
  /// Called once, when the other side has gone or has sent something that is no message.
  std::function<void()> on_close = [] {};

  void send(const Json& message);
  /// Blocks while megabytes are waiting to be sent.
  void wait_for_room();
  /// Sends one byte that carries two descriptors.
  void send_descriptors(char byte, int first, int second);
  /// Handles what has arrived, waiting up to `patience` for something to.
  void drain(Duration patience = {});

  [[nodiscard]] bool is_open() const { return reading_ != nullptr; }

 private:
  [[nodiscard]] size_t backlog() const { return outgoing_.size() - sent_; }
  /// False if there was nothing to read, or the channel is gone.
  bool receive();
  void flush();
  void close();

  EventLoop& loop_;
  Descriptor socket_;
  std::string incoming_, outgoing_;
  size_t sent_ = 0;
  Subscription reading_, writing_;
  std::shared_ptr<bool> alive_ = std::make_shared<bool>(true);
};

[[nodiscard]] std::pair<Descriptor, Descriptor> socket_pair();
/// The end to read, then the end to write.
[[nodiscard]] std::pair<Descriptor, Descriptor> make_pipe();

/// A Unix socket named "socket" in a folder whose path may be of any length.
[[nodiscard]] Descriptor listen_in(const Path& folder);
/// An empty descriptor if nothing listens there.
[[nodiscard]] Descriptor connect_in(const Path& folder);

}  // namespace etesian
