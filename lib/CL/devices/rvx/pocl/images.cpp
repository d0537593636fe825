#include "pocl/images.h"

namespace rvx::umd {
namespace {

size_t pixel_bytes(cl_mem image) { return image->image_elem_size * image->image_channels; }

/// A region gives the layers of a 1D array as its rows, but they lie a slice pitch apart.
bool has_layers_as_rows(cl_mem image) { return image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY; }

} // namespace

Region image_region(cl_mem image, const size_t size[3]) { return {size[0] * pixel_bytes(image), size[1], size[2]}; }

Surface image_surface(cl_mem image, const MemoryView &memory, const size_t origin[3]) {
  const size_t row_pitch = has_layers_as_rows(image) ? image->image_slice_pitch : image->image_row_pitch;
  return {.memory = &memory,
          .offset = origin[0] * pixel_bytes(image) + origin[1] * row_pitch + origin[2] * image->image_slice_pitch,
          .row_pitch = row_pitch,
          .slice_pitch = image->image_slice_pitch};
}

Surface host_pixels(cl_mem image, const void *pointer, const Region &region, size_t row_pitch, size_t slice_pitch) {
  if (has_layers_as_rows(image) && slice_pitch != 0)
    row_pitch = slice_pitch;
  row_pitch = row_pitch ? row_pitch : region.row_bytes;
  return {.host = pointer, .row_pitch = row_pitch, .slice_pitch = slice_pitch ? slice_pitch : row_pitch * region.rows};
}

} // namespace rvx::umd
