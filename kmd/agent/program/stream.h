// The agent's standard streams.
#pragma once

#include "rvx_agent.h"

#include <string>
#include <vector>

namespace rvx::agent {

/// Says why on the standard error, which the host shows, and ends the agent.
[[noreturn]] void quit(const std::string &reason);
/// The same, with the text for errno.
[[noreturn]] void quit_with_errno(const std::string &what);

/// Ends the agent at the end of its input, whatever is running.
wire::Kind receive(std::vector<std::byte> &body);

/// Any thread may send.
void send(wire::Kind kind, wire::Bytes body = {}, wire::Bytes tail = {});

} // namespace rvx::agent
