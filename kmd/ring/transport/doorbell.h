#pragma once

#include "rvx/support/unique_fd.h"

namespace rvx::kmd::ring {

/// Interrupts in both directions, over a stream socket or a character device. What the bytes are does not matter.
class Doorbell {
public:
  enum class Event { None, Interrupt, Closed };

  explicit Doorbell(UniqueFd fd);

  /// Never blocks, and raises no signal.
  void ring() const;

  /// Waits for an interrupt, or for `other_fd` to be readable. A negative timeout is none.
  Event wait(int timeout_ms, int other_fd = -1) const;

  /// Makes wait() return Closed from now on. Only for sockets.
  void hang_up() const;

private:
  UniqueFd fd_;
  bool is_socket_;
};

} // namespace rvx::kmd::ring
