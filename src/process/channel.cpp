#include "process/channel.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstring>

#include "process/shortage.hpp"

namespace etesian {
namespace {

/// The largest XCom, with room for every byte to be escaped.
constexpr size_t longest_message = size_t{512} << 20;

/// Calls bind or connect. An address holds 108 bytes, so the folder is named through a descriptor.
Descriptor open_socket(const Path& folder, int (*attach)(int, const sockaddr*, socklen_t)) {
  const Descriptor place = open_file(folder, O_PATH | O_DIRECTORY);
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format_to(address.sun_path, "/proc/self/fd/{}/socket", place.get());
  Descriptor result(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!result) fail_to_start("make a socket");
  if (attach(result.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return {};
  return result;
}

}  // namespace

Channel::Channel(EventLoop& loop, Descriptor socket)
    : loop_(loop), socket_(std::move(socket)), reading_(loop.on_readable(socket_.get(), [this] { receive(); })) {}

void Channel::send(const Json& message) {
  if (!is_open()) return;
  outgoing_ += '\t';
  outgoing_ += to_text(message);
  outgoing_ += '\n';
  if (!writing_) flush();
}

void Channel::flush() {
  while (backlog() > 0) {
    const ssize_t count = ::send(socket_.get(), outgoing_.data() + sent_, backlog(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count < 0 && errno == EAGAIN) {
      if (!writing_) writing_ = loop_.on_writable(socket_.get(), [this] { flush(); });
      if (sent_ > backlog()) outgoing_.erase(0, std::exchange(sent_, 0));
      return;
    }
    // Reading will find that the other side has gone.
    if (count < 0) break;
    sent_ += count;
  }
  outgoing_ = std::string();
  outgoing_.shrink_to_fit();
  sent_ = 0;
  writing_.reset();
}

void Channel::wait_for_room() {
  while (is_open() && backlog() > size_t{4} << 20) {
    pollfd room{socket_.get(), POLLOUT};
    poll(&room, 1, -1);
    flush();
  }
}

void Channel::send_descriptors(char byte, int first, int second) {
  const std::array descriptors{first, second};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof descriptors)> control{};
  iovec data{&byte, 1};
  const msghdr message{
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  cmsghdr* header = CMSG_FIRSTHDR(&message);
  *header = {.cmsg_len = CMSG_LEN(sizeof descriptors), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  std::memcpy(CMSG_DATA(header), descriptors.data(), sizeof descriptors);
  // If this fails, the other ends of the descriptors see them close.
  pollfd room{socket_.get(), POLLOUT};
  while (sendmsg(socket_.get(), &message, MSG_NOSIGNAL) < 0 && errno == EAGAIN) poll(&room, 1, -1);
}

void Channel::drain(Duration patience) {
  pollfd arrival{socket_.get(), POLLIN};
  if (patience > Duration::zero()) poll(&arrival, 1, static_cast<int>(patience / std::chrono::milliseconds(1)));
  while (receive()) {
  }
}

bool Channel::receive() {
  if (!is_open()) return false;
  std::array<char, 65536> buffer;
  const ssize_t count = recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (count < 0 && errno == EAGAIN) return false;
  if (count <= 0 || incoming_.size() > longest_message) {
    close();
    return false;
  }
  const size_t known = incoming_.size();
  incoming_.append(buffer.data(), count);
  const std::shared_ptr<bool> alive = alive_;
  for (size_t end = incoming_.find('\n', known); end != std::string::npos; end = incoming_.find('\n')) {
    const std::string_view line = std::string_view(incoming_).substr(0, end);
    // What precedes the last tab was left by a process that was killed as it wrote.
    Json message = Json::parse(line.substr(line.rfind('\t') + 1), nullptr, false);
    incoming_.erase(0, end + 1);
    if (end > buffer.size()) incoming_.shrink_to_fit();
    if (!message.is_object()) {
      close();
      return false;
    }
    const auto handler = on_message;
    handler(message);
    if (!*alive) return false;
  }
  return true;
}

void Channel::close() {
  reading_.reset();
  writing_.reset();
  socket_.close();
  const auto handler = on_close;
  handler();
}

std::pair<Descriptor, Descriptor> socket_pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_to_start("make a socket");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

std::pair<Descriptor, Descriptor> make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_to_start("make a pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Descriptor listen_in(const Path& folder) {
  Descriptor listener = open_socket(folder, bind);
  if (!listener || listen(listener.get(), 4) != 0) fail_to_start("listen in " + folder.string());
  return listener;
}

Descriptor connect_in(const Path& folder) { return open_socket(folder, connect); }

}  // namespace etesian
