// Messages over the socket between the client and the compiler's process.
//
// The client sends a request. The process answers with an empty message as soon as it has read it, and later with the
// reply. Further empty messages in between say that it is still at work. Bytes that are not a message are crash output:
// what a process wrote when it crashed or could not start.
#pragma once

#include "rvx/support/result.h"

#include <chrono>
#include <string_view>

namespace rvx::compiler {

using Deadline = std::chrono::steady_clock::time_point;

/// Why no message came.
struct NoReply {
  bool timed_out = false;
  std::string crash_output;
};

/// Crash output that starts with this means that a limit was reached, not that the compiler crashed.
inline constexpr std::string_view over_limit_mark = "error: over the limit: ";

/// The processor time that a request has taken when the process first says that it is still at work. It says so again
/// each time that doubles.
inline constexpr unsigned first_progress_seconds = 5;

/// Never raises SIGPIPE, and is safe in a signal handler.
bool send_message(int socket, std::string_view message, Deadline deadline = Deadline::max());

Result<std::string, NoReply> receive_message(int socket, Deadline deadline);

} // namespace rvx::compiler
