#include "wire/channel.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <poll.h>
#include <sys/socket.h>

namespace rvx::compiler {
namespace {

struct Frame {
  uint64_t magic = 0x0067736d78767201;
  uint64_t bytes = 0;
};

constexpr size_t max_crash_output_bytes = 16 << 10;
constexpr int64_t max_poll_milliseconds = 1 << 30; // poll takes an int

bool wait_until_ready(int socket, short events, Deadline deadline) {
  using namespace std::chrono;
  for (;;) {
    const int64_t left = ceil<milliseconds>(deadline - steady_clock::now()).count();
    pollfd entry{socket, events, 0};
    if (::poll(&entry, 1, static_cast<int>(std::clamp<int64_t>(left, 0, max_poll_milliseconds))) > 0)
      return true;
    if (left <= 0)
      return false;
  }
}

bool should_retry(int socket, short events, Deadline deadline) {
  return (errno == EAGAIN || errno == EINTR) && wait_until_ready(socket, events, deadline);
}

bool send_bytes(int socket, std::string_view bytes, Deadline deadline) {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent >= 0)
      bytes.remove_prefix(sent);
    else if (!should_retry(socket, POLLOUT, deadline))
      return false;
  }
  return true;
}

/// Fewer than `count` bytes if the other side closes or the deadline passes.
std::string receive_bytes(int socket, size_t count, Deadline deadline) {
  std::string bytes(count, '\0');
  size_t done = 0;
  while (done < count) {
    const ssize_t received = ::recv(socket, bytes.data() + done, count - done, MSG_DONTWAIT);
    if (received > 0)
      done += received;
    else if (received == 0 || !should_retry(socket, POLLIN, deadline))
      break;
  }
  bytes.resize(done);
  return bytes;
}

} // namespace

bool send_message(int socket, std::string_view message, Deadline deadline) {
  const Frame frame{.bytes = message.size()};
  return send_bytes(socket, {reinterpret_cast<const char *>(&frame), sizeof frame}, deadline) &&
         send_bytes(socket, message, deadline);
}

Result<std::string, NoReply> receive_message(int socket, Deadline deadline) {
  const auto no_reply = [&](std::string crash_output) {
    return tl::make_unexpected(NoReply{std::chrono::steady_clock::now() >= deadline, std::move(crash_output)});
  };
  const std::string start = receive_bytes(socket, sizeof(Frame), deadline);
  if (start.size() < sizeof(Frame))
    return no_reply(start);
  Frame frame;
  std::memcpy(&frame, start.data(), sizeof frame);
  if (frame.magic != Frame().magic)
    return no_reply(start + receive_bytes(socket, max_crash_output_bytes, deadline));
  std::string message = receive_bytes(socket, frame.bytes, deadline);
  if (message.size() < frame.bytes)
    return no_reply("");
  return message;
}

} // namespace rvx::compiler
