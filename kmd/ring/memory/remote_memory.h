#pragma once

#include "extent_allocator.h"

#include <cstddef>

namespace rvx::kmd::ring {

/// A device's memory that the host cannot map. Its aperture is then only a shadow, in which the host prepares page
/// tables and modules. Everything takes effect in the order of the calls. Thread-safe.
class RemoteMemory {
public:
  // These two take effect before any later launch, even if the device has to be restarted first.
  virtual void post_write(Extent to, const std::byte *from) = 0;
  virtual void post_clear(Extent pages) = 0;

  // These two wait for the device, and throw if it is lost.
  virtual void write(Extent to, const std::byte *from) = 0;
  virtual void read(std::byte *to, Extent from) = 0;

protected:
  ~RemoteMemory() = default;
};

} // namespace rvx::kmd::ring
