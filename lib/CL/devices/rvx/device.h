#pragma once

#include "pocl_core.h"
#include "rvx/compiler/types.h"
#include "rvx/kmd.h"

#include <map>
#include <memory>

namespace rvx::umd {

/// What the driver knows of one accelerator, all of it asked of the KMD. It lives as long as the process.
struct Device {
  rvxDevice kmd = nullptr;
  std::string name, vendor;
  uint32_t vendor_id = 0;
  unsigned harts = 0, cores_per_cluster = 0;
  uint64_t max_group_items = 0;
  compiler::Size3 max_group_size{};
  uint64_t memory_bytes = 0;
  uint64_t max_argument_bytes = 0;
  uint64_t timer_hz = 1;
  bool host_mapping = false;
  bool equal_addresses = false;
  bool has_float_vectors = false;
  std::string why_no_counters; ///< empty if launches are counted
  compiler::Target target;
  std::map<std::string, std::string> own_kernels; ///< its description's built-in kernels: name and source file

  /// Starts the device if need be.
  static Result<std::unique_ptr<Device>> open(int ordinal);
  static Device &of(cl_device_id id) { return *static_cast<Device *>(id->data); }

  /// A printf buffer. It holds each call's format as well as its values, so less text than this is promised.
  uint64_t printf_buffer_bytes() const;
  /// The largest work-group of this kernel whose private memory fits on a hart's stack.
  uint64_t max_items_for(const compiler::KernelInfo &kernel) const;
};

/// Fills in all that clGetDeviceInfo answers from. `has_peers`: there are other rvx devices.
void describe_device(const Device &device, bool has_peers, cl_device_id id);

} // namespace rvx::umd
