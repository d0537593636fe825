// Parts of an image as the boxes of bytes that a Transfer moves.
#pragma once

#include "pocl/pocl_core.h"

#include "memory/transfer.h"

namespace rvx::umd {

/// `size` is in pixels.
Region image_region(cl_mem image, const size_t size[3]);
Surface image_surface(cl_mem image, const MemoryView &memory, const size_t origin[3]);
/// The host's side of a read or write of an image, where a pitch of 0 means densely packed.
Surface host_pixels(cl_mem image, const void *pointer, const Region &region, size_t row_pitch, size_t slice_pitch);

} // namespace rvx::umd
