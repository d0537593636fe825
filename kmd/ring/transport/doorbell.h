#pragma once

#include "rvx/support/unique_fd.h"
#include "transport/uio.h"

namespace rvx::kmd::ring {

/// Interrupts in both directions, over a stream socket or a character device. What the bytes are does not matter.
/// A character device is treated as UIO asks: 32-bit words, and a write of 1 to unmask the interrupt after each read.
class Doorbell {
public:
  enum class Event { None, Interrupt, Closed };

  /// With `ring_register`, a store to that rings in the place of a write.
  explicit Doorbell(UniqueFd fd, std::optional<description::UioRegister> ring_register = {});

  /// Never blocks, and raises no signal.
  void ring() const;

  /// Waits for an interrupt, or for `other_fd` to be readable. A negative timeout is none.
  Event wait(int timeout_ms, int other_fd = -1) const;

  /// Makes wait() return Closed from now on. Only for sockets.
  void hang_up() const;

private:
  bool write_one() const;

  UniqueFd fd_;
  bool is_socket_;
  std::optional<MappedRegister> register_;
};

} // namespace rvx::kmd::ring
