#include "stream.h"

#include <cerrno>
#include <cstdio>
#include <mutex>
#include <unistd.h>

namespace rvx::agent {

void quit(const std::string &reason) {
  std::fprintf(stderr, "rvx-agent: %s\n", reason.c_str());
  _exit(1);
}

void quit_with_errno(const std::string &what) { quit(what + ": " + std::strerror(errno)); }

wire::Kind receive(std::vector<std::byte> &body) {
  wire::Header header{};
  if (std::fread(&header, sizeof header, 1, stdin) != 1)
    _exit(0);
  if (header.bytes > wire::most_message_bytes)
    quit("its input is not the wire format; the command must pass every byte unchanged, so without a terminal");
  body.resize(header.bytes);
  if (std::fread(body.data(), 1, body.size(), stdin) != body.size())
    quit("its input ended within a message");
  return header.kind;
}

void send(wire::Kind kind, wire::Bytes body, wire::Bytes tail) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const wire::Header header{kind, static_cast<uint32_t>(body.size() + tail.size())};
  for (const wire::Bytes part : {wire::bytes_of(header), body, tail})
    std::fwrite(part.data(), 1, part.size(), stdout);
  if (std::fflush(stdout) != 0)
    quit_with_errno("cannot answer");
}

} // namespace rvx::agent
