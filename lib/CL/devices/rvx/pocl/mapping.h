// Mapped buffers and images. Where the host sees device memory, a map is that memory and nothing is copied.
#pragma once

#include "pocl/pocl_core.h"

#include "memory/buffer.h"

namespace rvx::umd {

/// PoCL's operations: choose the pointer that the application gets, and let go of it.
cl_int begin_mapping(void *device, pocl_mem_identifier *id, cl_mem memory, mem_mapping_t *mapping);
cl_int end_mapping(void *device, pocl_mem_identifier *id, cl_mem memory, mem_mapping_t *mapping);

/// The work of the map and unmap commands.
ClResult<> map_content(size_t device_index, const MemoryView &view, cl_mem memory, const mem_mapping_t &mapping);
ClResult<> unmap_content(size_t device_index, const MemoryView &view, cl_mem memory, const mem_mapping_t &mapping);

/// Copies the content of a CL_MEM_USE_HOST_PTR object to the application's memory. Others have nothing there.
ClResult<> update_host_pointer(size_t device_index, const MemoryView &view, cl_mem memory);

} // namespace rvx::umd
