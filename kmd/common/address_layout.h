// What lies where in a kernel's address space. All of it is in the lower half, since programs take an address to be a
// positive intptr_t.
#pragma once

#include "extent_allocator.h"
#include "rvx_protocol.h"

#include <array>

namespace rvx::kmd {

struct AddressLayout {
  uint64_t satp_mode;
  uint64_t end; ///< of the lower half
  /// Stacks, local memory, arguments and the dispatch loop. It takes whole entries of the root table, which all
  /// contexts share.
  Extent workspace;
  /// Where allocations go if the host's own choice does not suit, in order of preference.
  std::array<Extent, 2> windows;

  bool suits_an_allocation(Extent addresses) const {
    return addresses.end() <= end && (addresses.end() <= workspace.offset || addresses.offset >= workspace.end());
  }
};

constexpr Extent between(uint64_t start, uint64_t end) { return {start, end - start}; }

// The first windows start at odd addresses, so that small or round numbers in a buffer are not taken for pointers. The
// second ones are for processes that have filled the first, as AddressSanitizer does for Sv39.
inline constexpr AddressLayout sv39_layout{
    .satp_mode = RVX_SATP_SV39,
    .end = 0x40'0000'0000,
    .workspace = between(0x08'0000'0000, 0x20'0000'0000),
    .windows = {between(0x22'9e00'0000, 0x40'0000'0000), between(0x1000'0000, 0x08'0000'0000)}};

inline constexpr AddressLayout sv48_layout{
    .satp_mode = RVX_SATP_SV48,
    .end = 0x8000'0000'0000,
    .workspace = between(0x3000'0000'0000, 0x4000'0000'0000),
    .windows = {between(0x4537'9e00'0000, 0x7000'0000'0000), between(0x0100'0000'0000, 0x3000'0000'0000)}};

} // namespace rvx::kmd
