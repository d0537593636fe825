#include "described_device.h"

#include "error.h"
#include "rvx/description/core_keys.h"
#include "rvx/description/cost_table.h"

#include <hwloc.h>
#include <thread>

namespace rvx::kmd {
namespace {

constexpr unsigned most_automatic_harts = 16;

/// The cores that this process may run on.
unsigned host_cores() {
  int cores = 0;
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) == 0) {
    const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> owner(topology, hwloc_topology_destroy);
    // Looking for devices would call back into OpenCL, and the x86 component moves this thread from core to core.
    hwloc_topology_set_all_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_topology_set_type_filter(topology, HWLOC_OBJ_CORE, HWLOC_TYPE_FILTER_KEEP_ALL);
    hwloc_topology_set_components(topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM | HWLOC_TOPOLOGY_FLAG_RESTRICT_TO_CPUBINDING);
    if (hwloc_topology_load(topology) == 0)
      cores = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE);
  }
  return cores > 0 ? cores : std::max(1U, std::thread::hardware_concurrency());
}

uint64_t hart_operations_per_second(const description::Device &device) {
  const double per_cycle =
      description::peak_operations_per_cycle(description::cost_table(device.timing, device.vlen), device.isa.has("f"));
  return static_cast<uint64_t>(per_cycle * static_cast<double>(device.timing.clock_hz));
}

description::Cache stated_cache(const description::Device &device) {
  return device.states_caches && !device.timing.caches.empty() ? device.timing.caches.back()
                                                               : description::Cache{.bytes = 0, .line_bytes = 0};
}

} // namespace

DescribedDevice::DescribedDevice(description::Device description)
    : description_(std::move(description)), core_keys_(description::core_keys(description_.timing)),
      emulator_(description::emulator_source(description_.instructions)) {
  if (description_.attach && (description_.clusters == 0 || description_.cores == 0))
    throw Error(RVX_ERROR_NO_DEVICE, description_.path.string() +
                                         ": an attached device's harts cannot be chosen; give `clusters` and `cores`");
  for (const std::string &extension : description_.isa.extensions)
    lists_[RVX_LIST_ISA_EXTENSIONS].push_back(extension.c_str());
  for (const std::filesystem::path &source : description_.builtin_sources)
    lists_[RVX_LIST_BUILTIN_SOURCES].push_back(source.c_str());
  for (const description::BuiltinKernel &kernel : description_.builtin_kernels) {
    lists_[RVX_LIST_BUILTIN_KERNEL_NAMES].push_back(kernel.name.c_str());
    lists_[RVX_LIST_BUILTIN_KERNEL_FILES].push_back(kernel.file.c_str());
  }
}

void DescribedDevice::choose_topology() {
  unsigned &clusters = description_.clusters, &cores = description_.cores;
  // A card knows its own.
  if ((clusters != 0 && cores != 0) || description_.backend == description::Backend::Accel)
    return;
  static const unsigned harts = std::min(host_cores(), most_automatic_harts);
  if (clusters == 0)
    clusters = harts >= 2 * std::max(cores, 1U) ? 2 : 1;
  if (cores == 0)
    cores = std::max(harts / clusters, 1U);
}

std::optional<uint64_t> DescribedDevice::attribute(rvxDeviceAttribute attribute) const {
  switch (attribute) {
  case RVX_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
  case RVX_ATTRIBUTE_MAX_BLOCK_DIM_X:
  case RVX_ATTRIBUTE_MAX_BLOCK_DIM_Y:
  case RVX_ATTRIBUTE_MAX_BLOCK_DIM_Z:
    return description_.max_work_group_size;
  case RVX_ATTRIBUTE_VLEN:
    return description_.vlen;
  case RVX_ATTRIBUTE_VENDOR_ID:
    return description_.vendor_id;
  case RVX_ATTRIBUTE_IS_GPU:
    return description_.is_gpu;
  case RVX_ATTRIBUTE_LOCAL_MEMORY_BYTES:
    return description_.local_memory_bytes;
  case RVX_ATTRIBUTE_STACK_BYTES:
    return description_.stack_bytes;
  case RVX_ATTRIBUTE_PAGING:
    return description_.paging;
  case RVX_ATTRIBUTE_GLOBAL_MEMORY_BYTES:
    return description_.global_memory_bytes / counted_page_bytes * counted_page_bytes;
  case RVX_ATTRIBUTE_CLOCK_HZ:
    return description_.timing.clock_hz;
  case RVX_ATTRIBUTE_CACHE_LEVELS:
    return description_.timing.caches.size();
  case RVX_ATTRIBUTE_MEMORY_BYTES_PER_SECOND:
    return description_.timing.memory_bytes_per_second;
  case RVX_ATTRIBUTE_HART_OPERATIONS_PER_SECOND:
    return hart_operations_per_second(description_);
  case RVX_ATTRIBUTE_STATED_CACHE_BYTES:
    return stated_cache(description_).bytes;
  case RVX_ATTRIBUTE_STATED_CACHE_LINE_BYTES:
    return stated_cache(description_).line_bytes;
  case RVX_ATTRIBUTE_CLUSTERS:
  case RVX_ATTRIBUTE_CORES_PER_CLUSTER:
  case RVX_ATTRIBUTE_ISA:
  case RVX_ATTRIBUTE_MAX_ARGUMENT_BYTES:
  case RVX_ATTRIBUTE_HOST_MAPPING:
  case RVX_ATTRIBUTE_EQUAL_ADDRESSES:
  case RVX_ATTRIBUTE_TIMER_HZ:
  case RVX_ATTRIBUTE_COUNTERS:
  case RVX_ATTRIBUTE_PROCESS_ID:
  case RVX_ATTRIBUTE_SHARE_GROUP:
  case RVX_ATTRIBUTE_SHARING:
  case RVX_ATTRIBUTE_MIRRORS:
  case RVX_ATTRIBUTE_FAULT_INJECTION:
  case RVX_ATTRIBUTE_TIMING:
  case RVX_ATTRIBUTE_MEASURED_CYCLES:
    return {};
  }
  throw Error(RVX_ERROR_INVALID_VALUE, "there is no attribute " + std::to_string(attribute));
}

std::optional<const char *> DescribedDevice::text(rvxDeviceString which) const {
  switch (which) {
  case RVX_STRING_VENDOR:
    return description_.vendor.c_str();
  case RVX_STRING_ISA:
    return description_.isa.text.c_str();
  case RVX_STRING_ABI:
    return description_.abi.c_str();
  case RVX_STRING_DESCRIPTION:
    return description_.path.c_str();
  case RVX_STRING_SYSROOT:
    return description_.sysroot.c_str();
  case RVX_STRING_CPU:
    return description_.timing.cpu.c_str();
  case RVX_STRING_CORE_TIMING:
    return core_keys_.c_str();
  case RVX_STRING_EMULATOR:
    return emulator_.c_str();
  case RVX_STRING_PLATFORM_NAME:
    return description_.platform_name.c_str();
  case RVX_STRING_DEVICE_NAME:
    return description_.device_name.c_str();
  case RVX_STRING_VERSION_TEXT:
    return description_.version_text.c_str();
  case RVX_STRING_BACKEND:
  case RVX_STRING_NO_COUNTERS:
    return {};
  }
  throw Error(RVX_ERROR_INVALID_VALUE, "there is no device string " + std::to_string(which));
}

std::span<const char *const> DescribedDevice::list(rvxDescriptionList which) const {
  if (static_cast<size_t>(which) >= lists_.size())
    throw Error(RVX_ERROR_INVALID_VALUE, "there is no list " + std::to_string(which));
  return lists_[which];
}

} // namespace rvx::kmd
