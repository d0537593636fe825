// Boxes of bytes in pitched memory: the common ground of linear, rectangular and image transfers.
#pragma once

#include "buffer.h"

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

ClResult<> copy_region(size_t device_index, const Surface &to, const Surface &from, const Region &region);
ClResult<> fill_region(size_t device_index, const Surface &to, const Region &region, const void *pattern,
                       size_t pattern_bytes);

/// `size` is in pixels.
Region image_region(cl_mem image, const size_t size[3]);
Surface image_surface(cl_mem image, const MemoryView &memory, const size_t origin[3]);
/// The host's side of a read or write of an image, where a pitch of 0 means densely packed.
Surface host_pixels(cl_mem image, const void *pointer, const Region &region, size_t row_pitch, size_t slice_pitch);

} // namespace rvx::umd
