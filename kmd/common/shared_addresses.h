// Addresses that both the host and a device can hold. A host mostly chooses ones beyond Sv39, and an Arm host ones
// beyond Sv48 too.
#pragma once

#include "address_layout.h"

#include <cstddef>
#include <memory>

namespace rvx::kmd {

class AddressWindow;

struct ReleaseAddresses {
  size_t bytes = 0;
  AddressWindow *window = nullptr; ///< null if the host chose them
  void operator()(std::byte *start) const;
};

using SharedAddresses = std::unique_ptr<std::byte, ReleaseAddresses>;

/// Address space of the host that nothing may touch yet, and that suits `layout`. Thread-safe.
SharedAddresses reserve_shared_addresses(const AddressLayout &layout, size_t bytes);

} // namespace rvx::kmd
