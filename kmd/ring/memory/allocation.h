#pragma once

#include "memory/host_addresses.h"

namespace rvx::kmd::ring {

/// Zeroed device memory with an address on the host and one for kernels.
class Allocation {
public:
  /// `addresses` is null without paging, and kernels then use its physical address. With paging they use its host
  /// address, or that of `original` if there is one.
  Allocation(PhysicalMemory &memory, HostAddresses *addresses, uint64_t bytes,
             std::shared_ptr<const Allocation> original = nullptr)
      : bytes_(bytes), pages_(addresses ? memory.allocate_scattered(bytes) : allocate_staggered(memory, bytes)),
        original_(addresses ? std::move(original) : nullptr) {
    if (addresses)
      host_range_.emplace(*addresses, pages_);
  }

  uint64_t bytes() const { return bytes_; }
  const Pages &pages() const { return pages_; }
  std::byte *host() const { return host_range_ ? host_range_->start() : pages_.host(); }
  uint64_t address() const {
    if (original_)
      return original_->address();
    return host_range_ ? reinterpret_cast<uintptr_t>(host_range_->start()) : pages_.physical();
  }

private:
  /// Padding keeps large arrays of equal size from sharing the entries of a direct-mapped TLB.
  static Pages allocate_staggered(PhysicalMemory &memory, uint64_t bytes) {
    constexpr uint64_t least_padded_bytes = mib, padding_bytes = 17 * page_bytes;
    return memory.allocate_contiguous(bytes + (bytes >= least_padded_bytes ? padding_bytes : 0));
  }

  uint64_t bytes_;
  Pages pages_;
  std::shared_ptr<const Allocation> original_; ///< kept, so that its address goes to nothing else
  std::optional<HostAddresses::Range> host_range_;
};

} // namespace rvx::kmd::ring
