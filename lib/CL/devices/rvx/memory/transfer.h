// Reads, writes, copies and fills, which the host carries out. Linear, rectangular and image transfers all move a box
// of bytes in pitched memory.
#pragma once

#include "memory/buffer.h"

namespace rvx::umd {

struct Region {
  size_t row_bytes = 0, rows = 1, slices = 1;

  size_t bytes() const { return row_bytes * rows * slices; }
};

/// One end of a transfer, in a memory object or else on the host.
struct Surface {
  const MemoryView *memory = nullptr;
  const void *host = nullptr;
  size_t offset = 0, row_pitch = 0, slice_pitch = 0;

  /// The bytes from the region's first to its last.
  size_t span(const Region &region) const;
};

struct Transfer {
  Surface to, from; ///< `from` is unused in a fill
  Region region;
  const void *pattern = nullptr; ///< of a fill
  size_t pattern_bytes = 0;

  /// Uses the copies of its buffers that are on this device.
  ClResult<> run(size_t device_index) const;
};

} // namespace rvx::umd
