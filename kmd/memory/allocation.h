#pragma once

#include "memory/host_addresses.h"

namespace rvx::kmd {

/// Zeroed device memory with an address on the host and one for kernels.
class Allocation {
public:
  /// Without `addresses`, kernels use physical addresses. With them, kernels see it at the address of `original`, if
  /// there is one.
  Allocation(PhysicalMemory &memory, HostAddresses *addresses, uint64_t bytes,
             std::shared_ptr<const Allocation> original = nullptr)
      : bytes_(bytes), pages_(addresses ? memory.allocate_scattered(bytes) : allocate_staggered(memory, bytes)),
        original_(addresses ? std::move(original) : nullptr) {
    if (addresses)
      place_.emplace(*addresses, pages_);
  }

  uint64_t bytes() const { return bytes_; }
  const Pages &pages() const { return pages_; }
  std::byte *host() const { return place_ ? place_->start() : pages_.host(); }
  uint64_t address() const {
    if (original_)
      return original_->address();
    return place_ ? reinterpret_cast<uintptr_t>(place_->start()) : pages_.physical();
  }

private:
  /// Padding keeps large arrays of equal size from sharing the entries of a direct-mapped TLB.
  static Pages allocate_staggered(PhysicalMemory &memory, uint64_t bytes) {
    const bool large = bytes >= 256 * page_bytes;
    return memory.allocate_contiguous(bytes + (large ? 17 * page_bytes : 0));
  }

  uint64_t bytes_;
  Pages pages_;
  std::shared_ptr<const Allocation> original_; ///< kept, so that its address goes to nothing else
  std::optional<HostAddresses::Place> place_;
};

} // namespace rvx::kmd
