// Devices of Linux's UIO. Their memory is a few maps, which mmap takes by index, and sysfs gives the sizes.
#pragma once

#include "memory/aperture.h"
#include "rvx/description/description.h"

namespace rvx::kmd::ring {

/// Where in a UIO device the firmware starts.
struct UioPlace {
  unsigned map = 0;
  uint64_t offset = 0;
};

/// Empty unless `fd`, which is the attachment's memory, is a UIO device.
std::optional<UioPlace> find_uio_place(int fd, const description::Attachment &attachment);

/// 0 if sysfs does not tell.
uint64_t uio_map_bytes(int fd, unsigned map);

/// A 32-bit register in one of the maps.
class MappedRegister {
public:
  MappedRegister(int fd, description::UioRegister where);

  /// The device sees all earlier stores to its memory first.
  void write(uint32_t value) const;

private:
  Aperture page_;
  uint64_t offset_;
};

} // namespace rvx::kmd::ring
