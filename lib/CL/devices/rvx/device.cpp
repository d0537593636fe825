#include "device.h"

#include "rvx/compiler/target.h"
#include "rvx/description/description.h"

#include <algorithm>
#include <bit>

namespace rvx::umd {

Result<std::unique_ptr<Device>> Device::open(int ordinal) {
  auto device = std::make_unique<Device>();
  if (rvxGetDevice(&device->kmd, ordinal) != RVX_SUCCESS)
    return failure(rvxGetLastError());

  std::string problem;
  const auto check = [&](rvxStatus status) {
    if (status != RVX_SUCCESS)
      problem = rvxGetLastError();
  };
  const auto number = [&](rvxDeviceAttribute attribute) {
    uint64_t value = 0;
    check(rvxDeviceGetAttribute(&value, attribute, device->kmd));
    return value;
  };
  const auto text = [&](rvxDeviceString which) -> std::string {
    const char *value = "";
    check(rvxDeviceGetString(&value, which, device->kmd));
    return value;
  };

  char name[256] = "";
  check(rvxDeviceGetName(name, sizeof name, device->kmd));
  device->name = std::string_view(name).starts_with("rvx") ? name : std::string("rvx ") + name;
  device->vendor = text(RVX_STRING_VENDOR);
  device->vendor_id = number(RVX_ATTRIBUTE_VENDOR_ID);
  device->cores_per_cluster = number(RVX_ATTRIBUTE_CORES_PER_CLUSTER);
  device->harts = number(RVX_ATTRIBUTE_CLUSTERS) * device->cores_per_cluster;
  device->why_no_counters = text(RVX_STRING_NO_COUNTERS);
  device->max_group_items = number(RVX_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  device->max_group_size = {number(RVX_ATTRIBUTE_MAX_BLOCK_DIM_X), number(RVX_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                            number(RVX_ATTRIBUTE_MAX_BLOCK_DIM_Z)};
  device->max_argument_bytes = number(RVX_ATTRIBUTE_MAX_ARGUMENT_BYTES);
  device->timer_hz = std::max<uint64_t>(number(RVX_ATTRIBUTE_TIMER_HZ), 1);
  device->host_mapping = number(RVX_ATTRIBUTE_HOST_MAPPING);
  device->equal_addresses = number(RVX_ATTRIBUTE_EQUAL_ADDRESSES);
  size_t free_bytes = 0, total_bytes = 0;
  check(rvxMemGetInfo(&free_bytes, &total_bytes, device->kmd));
  device->memory_bytes = total_bytes;

  // The description adds what only the compiler needs; the running device has the last word on the rest.
  const auto described = description::load(text(RVX_STRING_DESCRIPTION));
  if (!described)
    return failure(described.error());
  device->has_float_vectors = described->isa.has("zve32f");
  for (const description::BuiltinKernel &kernel : described->builtin_kernels)
    device->own_kernels[kernel.name] = kernel.file;
  device->target = compiler::target_for(*described);
  device->target.isa = text(RVX_STRING_ISA);
  device->target.abi = text(RVX_STRING_ABI);
  device->target.vlen = number(RVX_ATTRIBUTE_VLEN);
  device->target.local_memory_bytes = number(RVX_ATTRIBUTE_LOCAL_MEMORY_BYTES);
  device->target.stack_bytes = number(RVX_ATTRIBUTE_STACK_BYTES);
  device->target.max_buffer_bytes = std::max<uint64_t>(total_bytes / 4, std::min<uint64_t>(total_bytes, 32 << 20));
  if (!problem.empty())
    return failure(problem);
  return device;
}

uint64_t Device::printf_buffer_bytes() const { return std::clamp<uint64_t>(memory_bytes / 64, 4 << 20, 64 << 20); }

uint64_t Device::max_items_for(const compiler::KernelInfo &kernel) const {
  if (!kernel.uses_work_group || kernel.private_bytes == 0)
    return max_group_items;
  const uint64_t fitting = std::max<uint64_t>(target.stack_bytes / 2 / kernel.private_bytes, 1);
  return std::min(std::bit_floor(fitting), max_group_items);
}

} // namespace rvx::umd
