#include "endpoint.h"

#include "rvx/support/files.h"
#include "rvx/support/unique_fd.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <memory>
#include <netdb.h>
#include <netinet/in.h>

namespace rvx::tool {

Result<std::vector<Endpoint>> Endpoint::resolve(const std::string &text, uint16_t port) {
  constexpr unsigned highest_port = UINT16_MAX + 1 - ports_per_server;
  std::string host = text;
  const size_t colon = text.rfind(':');
  if (text.find("]:") != std::string::npos || std::ranges::count(text, ':') == 1) {
    host.resize(colon);
    const auto [end, error] = std::from_chars(&text[colon + 1], text.data() + text.size(), port);
    if (error != std::errc() || *end != '\0')
      port = 0;
  }
  if (port == 0 || port > highest_port)
    return failure(text + ": the port must be a number from 1 to " + std::to_string(highest_port));
  if (host.starts_with('[') && host.ends_with(']'))
    host = host.substr(1, host.size() - 2);

  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo *first = nullptr;
  if (const int error = getaddrinfo(host.empty() ? "127.0.0.1" : host.c_str(), nullptr, &hints, &first))
    return failure(host + ": " + gai_strerror(error));
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(first, freeaddrinfo);
  std::vector<Endpoint> found;
  for (const addrinfo *each = first; each; each = each->ai_next) {
    Endpoint &endpoint = found.emplace_back();
    std::memcpy(&endpoint.address_, each->ai_addr, each->ai_addrlen);
    endpoint.length_ = each->ai_addrlen;
    endpoint.port_ = port;
  }
  return found;
}

std::string Endpoint::host() const {
  char name[NI_MAXHOST] = "";
  getnameinfo(reinterpret_cast<const sockaddr *>(&address_), length_, name, sizeof name, nullptr, 0, NI_NUMERICHOST);
  return name;
}

std::string Endpoint::text() const {
  return (address_.ss_family == AF_INET6 ? "[" + host() + "]" : host()) + ":" + std::to_string(port_);
}

bool Endpoint::is_loopback() const { return host().starts_with("127.") || host() == "::1"; }

sockaddr_storage Endpoint::with_port(unsigned port) const {
  sockaddr_storage address = address_;
  if (address.ss_family == AF_INET6)
    reinterpret_cast<sockaddr_in6 &>(address).sin6_port = htons(port);
  else
    reinterpret_cast<sockaddr_in &>(address).sin_port = htons(port);
  return address;
}

Result<> Endpoint::check_free() const {
  for (unsigned port = port_; port < port_ + ports_per_server; ++port) {
    const UniqueFd probe(socket(address_.ss_family, SOCK_STREAM, 0));
    const int on = 1;
    setsockopt(probe.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    const sockaddr_storage address = with_port(port);
    if (bind(probe.get(), reinterpret_cast<const sockaddr *>(&address), length_) != 0)
      return failure("cannot listen on port " + std::to_string(port) + " of " + host() + ": " + last_error());
  }
  return {};
}

Result<> Endpoint::check_reachable() const {
  const UniqueFd probe(socket(address_.ss_family, SOCK_STREAM, 0));
  constexpr timeval connect_timeout{.tv_sec = 10};
  setsockopt(probe.get(), SOL_SOCKET, SO_SNDTIMEO, &connect_timeout, sizeof connect_timeout);
  const sockaddr_storage address = with_port(port_);
  if (connect(probe.get(), reinterpret_cast<const sockaddr *>(&address), length_) != 0)
    return failure("no server answers at " + text() + ": " + (errno == EINPROGRESS ? "timed out" : last_error()));
  return {};
}

} // namespace rvx::tool
