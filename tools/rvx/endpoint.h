// The address of a server.
#pragma once

#include "rvx/support/result.h"

#include <cstdint>
#include <sys/socket.h>
#include <vector>

namespace rvx::tool {

inline constexpr uint16_t default_port = 10998;
/// A server listens on its port and the next two: for commands, for bulk data, and for other servers.
inline constexpr unsigned ports_per_server = 3;

class Endpoint {
public:
  /// Each address that HOST, HOST:PORT or [HOST]:PORT stands for.
  static Result<std::vector<Endpoint>> resolve(const std::string &text, uint16_t port = default_port);

  std::string host() const; ///< numeric
  uint16_t port() const { return port_; }
  std::string text() const;
  bool is_loopback() const;

  /// Whether a server could listen here, on all its ports.
  Result<> check_free() const;
  Result<> check_reachable() const;

private:
  sockaddr_storage with_port(unsigned port) const;

  sockaddr_storage address_{};
  socklen_t length_ = 0;
  uint16_t port_ = 0;
};

} // namespace rvx::tool
