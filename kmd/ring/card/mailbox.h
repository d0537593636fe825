#pragma once

#include "card/link.h"

#include <functional>
#include <vector>

namespace rvx::kmd::ring {

/// Accesses to a card's memory that are coherent with its harts, because hart 0 makes them. They are gathered into
/// requests, and are complete, in their order, after send(). Not thread-safe.
class Mailbox {
public:
  /// `offset` is that of the firmware's rvx_mailbox. `wait` returns after an interrupt or a while, or throws.
  Mailbox(Link &link, uint64_t offset, std::function<void()> ring, std::function<void()> wait);

  /// Waits for a request that an earlier host has left, or for the firmware to boot.
  void settle();

  void write(Extent to, const void *from);
  void read(void *to, Extent from);
  void clear(Extent pages) { add(RVX_OPERATION_CLEAR, pages); }
  void send();

  // For large transfers, whose whole pages the link moves itself while no hart uses them. Both send.
  void write_in_bulk(Extent to, const std::byte *from);
  void read_in_bulk(std::byte *to, Extent from);

private:
  void add(rvx_operation_kind kind, Extent extent);
  uint64_t word_at(size_t member) const;

  Link &link_;
  const uint64_t offset_;
  const std::function<void()> ring_, wait_;
  uint64_t requested_ = 0;

  std::vector<uint64_t> request_;
  std::vector<std::span<std::byte>> reads_; ///< where the request's reply goes
  uint64_t reply_bytes_ = 0;
};

} // namespace rvx::kmd::ring
