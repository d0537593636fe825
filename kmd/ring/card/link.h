#pragma once

#include "transport/transport.h"

namespace rvx::kmd::ring {

/// All that a card has to offer: reads and writes of its memory, which bypass the harts' caches, and a doorbell.
/// Offsets count from the firmware's header. One thread at a time calls a link.
class Link {
public:
  virtual ~Link() = default;

  virtual const char *name() const = 0;
  virtual uint64_t bytes() const = 0;

  /// Each is complete when it returns, or throws. An aligned word of 8 bytes must move in one piece.
  virtual void read(void *to, Extent from) = 0;
  virtual void write(Extent to, const void *from) = 0;

  /// As in Transport.
  virtual std::shared_ptr<Doorbell> connect() = 0;
  virtual void disconnect() {}

  /// What runs the harts and counts their costs, if the card is emulated.
  virtual Transport *emulator() const { return nullptr; }
};

} // namespace rvx::kmd::ring
