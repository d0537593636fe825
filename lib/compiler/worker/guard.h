// Whatever ends the compiler's process, the client is told why.
#pragma once

#include "wire/messages.h"

namespace rvx::compiler {

/// From now on a crash, a fatal error or a call of exit sends its cause, and all that was printed, to `socket`.
void guard_process(int socket);

/// While it lives, the process ends when it passes the limits of time and memory or when the client goes away.
class Watchdog {
public:
  explicit Watchdog(const Conditions &conditions);
  Watchdog(const Watchdog &) = delete;
  Watchdog &operator=(const Watchdog &) = delete;
  ~Watchdog();
};

/// The most memory that this process has had resident.
uint64_t peak_mebibytes();

} // namespace rvx::compiler
