// Pages, and ranges of the host's address space.
#pragma once

#include "rvx_protocol.h"

#include <cstddef>
#include <memory>

namespace rvx::kmd {

inline constexpr uint64_t page_bytes = RVX_PAGE_BYTES, mib = 1 << 20;

constexpr uint64_t round_up(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit * unit; }

/// 16 or 64 KiB on many Arm hosts. `page_bytes` is the device's.
uint64_t host_page_bytes();

struct Unmap {
  size_t bytes = 0;
  void operator()(std::byte *start) const;
};

/// A range of the host's address space.
using Mapping = std::unique_ptr<std::byte, Unmap>;

/// Address space that nothing may touch yet. It starts at `wanted` if that is free.
Mapping reserve_addresses(size_t bytes, std::byte *wanted = nullptr);

} // namespace rvx::kmd
