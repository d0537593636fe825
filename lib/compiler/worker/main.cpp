// rvx-compiler: the process in which LLVM runs. With --serve it answers the requests that come on its standard input, a
// socket, one after another, so that LLVM is loaded once for many builds.
#include "pipeline/jobs.h"
#include "wire/archive.h"
#include "wire/channel.h"
#include "worker/by_hand.h"
#include "worker/guard.h"

#include <poll.h>
#include <unistd.h>

namespace rvx::compiler {
namespace {

constexpr int client = STDIN_FILENO;

/// After so long without a request, or with so much memory, the process ends; the client starts another if it must.
constexpr int idle_milliseconds = 20'000;
constexpr uint64_t retirement_mebibytes = 400;

bool serve_one() {
  if (pollfd entry{client, POLLIN, 0}; ::poll(&entry, 1, idle_milliseconds) == 0)
    return false;
  const std::optional<Request> request = decode<Request>(receive_message(client, Deadline::max()).value_or(""));
  if (!request || !send_message(client, ""))
    return false;
  std::string reply;
  {
    const Watchdog watchdog(request->conditions);
    std::ignore = ::chdir(request->conditions.directory.c_str());
    reply = encode(execute(*request));
    // An idle process must not keep the application's folder from being unmounted.
    std::ignore = ::chdir("/");
  }
  return send_message(client, reply) &&
         peak_mebibytes() < std::min<uint64_t>(retirement_mebibytes, request->conditions.mebibytes);
}

[[noreturn]] void serve() {
  // The parent exits at once, and the client reaps it. The child that serves is then not the application's child, so
  // the application's own wait() never meets it.
  if (const pid_t child = ::fork(); child != 0) {
    if (child < 0)
      std::perror("fork");
    ::_exit(child < 0);
  }
  guard_process(client);
  while (serve_one()) {
  }
  ::_exit(EXIT_SUCCESS);
}

} // namespace
} // namespace rvx::compiler

int main(int count, char **arguments) {
  if (count == 2 && arguments[1] == std::string_view("--serve"))
    rvx::compiler::serve();
  return rvx::compiler::run_by_hand(count, arguments);
}
