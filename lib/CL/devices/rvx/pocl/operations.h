// Each part of the driver fills in its share of PoCL's table of operations.
#pragma once

#include "pocl/pocl_core.h"

#include "base/device.h"

namespace rvx::umd {

/// An operation that returns an error code, made safe to call from C when host memory or threads run out.
template <auto operation, typename... Arguments>
cl_int guarded(Arguments... arguments) noexcept {
  try {
    return operation(arguments...);
  } catch (const std::exception &) {
    return CL_OUT_OF_HOST_MEMORY;
  }
}

void add_build_operations(pocl_device_ops &ops);
void add_extension_info(pocl_device_ops &ops);
void add_kernel_operations(pocl_device_ops &ops);
void add_memory_operations(pocl_device_ops &ops);
void add_queue_operations(pocl_device_ops &ops);

/// A program that has made a context has found the device. If it then asks for a GPU, as clinfo does, it needs no
/// advice.
void note_device_in_use();

/// Fills in all that clGetDeviceInfo answers from. `has_peers`: there are other rvx devices.
void describe_device(const Device &device, bool has_peers, cl_device_id id);

} // namespace rvx::umd
