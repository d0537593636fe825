#include "pocl/mapping.h"

#include "pocl/images.h"
#include "pocl/objects.h"

#include <algorithm>
#include <cstdlib>

namespace rvx::umd {
namespace {

/// What CL_DEVICE_MEM_BASE_ADDR_ALIGN promises.
constexpr size_t staging_alignment = 128;

struct MappedPart {
  Surface device, host;
  Region region;
};

MappedPart mapped_part(const MemoryView &view, cl_mem memory, const mem_mapping_t &mapping) {
  const Surface device = memory->is_image ? image_surface(memory, view, mapping.origin)
                                          : Surface{.memory = &view, .offset = mapping.offset};
  return {device,
          {.host = mapping.host_ptr, .row_pitch = device.row_pitch, .slice_pitch = device.slice_pitch},
          memory->is_image ? image_region(memory, mapping.region) : Region{mapping.size}};
}

bool may_write(const mem_mapping_t &mapping) { return mapping.map_flags != CL_MAP_READ; }

/// The host pointer of such an object may well be to constant data, which must not be written even with the same bytes.
bool is_unchanged_input(cl_mem memory) {
  while (memory->parent || memory->buffer)
    memory = memory->parent ? memory->parent : memory->buffer;
  POCL_LOCK_OBJ(memory);
  const bool unchanged = memory->mem_host_ptr_version == memory->latest_version;
  POCL_UNLOCK_OBJ(memory);
  return unchanged && memory->flags & CL_MEM_READ_ONLY;
}

} // namespace

cl_int begin_mapping(void *device, pocl_mem_identifier *id, cl_mem memory, mem_mapping_t *mapping) {
  const MemoryView &view = view_of(id);
  const MappedPart part = mapped_part(view, memory, *mapping);
  if (memory->flags & CL_MEM_USE_HOST_PTR) {
    mapping->host_ptr = static_cast<std::byte *>(memory->mem_host_ptr) + part.device.offset;
    return CL_SUCCESS;
  }
  const Context &context = context_of(memory->context);
  const auto place = view.buffer->place_on(context.index_of(*static_cast<DeviceData *>(device)->device));
  if (!place)
    return place.error().code;
  // Another driver's device may get the unmap, and would free the pointer.
  if (place->host && context.device_count() == memory->context->num_devices)
    mapping->host_ptr = place->host + view.offset + part.device.offset;
  else if (posix_memalign(&mapping->host_ptr, staging_alignment, part.device.span(part.region)) != 0)
    return CL_MAP_FAILURE;
  return CL_SUCCESS;
}

cl_int end_mapping(void *, pocl_mem_identifier *id, cl_mem memory, mem_mapping_t *mapping) {
  if (!(memory->flags & CL_MEM_USE_HOST_PTR) && !view_of(id).buffer->is_mapped_at(mapping->host_ptr))
    std::free(mapping->host_ptr);
  mapping->host_ptr = nullptr;
  return CL_SUCCESS;
}

ClResult<> map_content(size_t device_index, const MemoryView &view, cl_mem memory, const mem_mapping_t &mapping) {
  const MappedPart part = mapped_part(view, memory, mapping);
  auto place = view.acquire(device_index, part.device.offset, part.device.span(part.region), Access::Read);
  if (!place)
    return pass_on(place);
  if (place->host == mapping.host_ptr || mapping.map_flags == CL_MAP_WRITE_INVALIDATE_REGION)
    return {};
  return Transfer{part.host, part.device, part.region}.run(device_index);
}

ClResult<> unmap_content(size_t device_index, const MemoryView &view, cl_mem memory, const mem_mapping_t &mapping) {
  if (!may_write(mapping))
    return {};
  // From a pointer into this very copy, the transfer moves no bytes and only outdates the other devices' copies.
  const MappedPart part = mapped_part(view, memory, mapping);
  return Transfer{part.device, part.host, part.region}.run(device_index);
}

ClResult<> update_host_pointer(size_t device_index, const MemoryView &view, cl_mem memory) {
  if (!(memory->flags & CL_MEM_USE_HOST_PTR) || is_unchanged_input(memory))
    return {};
  mem_mapping_t whole{};
  whole.host_ptr = static_cast<std::byte *>((memory->parent ? memory->parent : memory)->mem_host_ptr) + memory->origin;
  whole.offset = memory->origin;
  whole.size = memory->size;
  whole.region[0] = memory->image_width;
  const bool is_1d_array = memory->type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
  whole.region[1] = is_1d_array ? memory->image_array_size : std::max<size_t>(memory->image_height, 1);
  whole.region[2] = is_1d_array ? 1 : std::max<size_t>({memory->image_depth, memory->image_array_size, 1});
  return map_content(device_index, view, memory, whole);
}

} // namespace rvx::umd
