// The queries of clGetDeviceInfo that belong to extensions which PoCL's core does not know.
#include "pocl/objects.h"
#include "pocl/operations.h"
#include "rvx/cl_ext.h"

#include <array>
#include <cstring>
#include <random>

namespace rvx::umd {
namespace {

using Uuid = std::array<cl_uchar, CL_UUID_SIZE_KHR>;

/// The standard fixes how a seed_seq mixes its input, so a text has the same UUID in every process and on every host.
Uuid uuid_of(std::string_view text) {
  std::array<uint32_t, sizeof(Uuid) / sizeof(uint32_t)> words{};
  std::seed_seq(text.begin(), text.end()).generate(words.begin(), words.end());
  Uuid uuid = std::bit_cast<Uuid>(words);
  // RFC 9562's marks for a UUID of a vendor's own making: version 8, variant 2.
  uuid[6] = (uuid[6] & 0x0f) | 0x80;
  uuid[8] = (uuid[8] & 0x3f) | 0x80;
  return uuid;
}

/// Its place in the list tells two devices of one description apart.
Uuid device_uuid(cl_device_id id) {
  const Device &device = device_of(id);
  return uuid_of(device.vendor + '\n' + device.name + '\n' + device.target.isa + '\n' +
                 std::to_string(device.target.vlen) + '\n' + std::to_string(id->dev_id - id->global_mem_id));
}

cl_int extension_info(cl_device_id id, cl_device_info name, size_t room, void *value, size_t *size) {
  const auto answer = [&](const auto &result) -> cl_int {
    if (value && room < sizeof result)
      return CL_INVALID_VALUE;
    if (value)
      std::memcpy(value, &result, sizeof result);
    if (size)
      *size = sizeof result;
    return CL_SUCCESS;
  };
  switch (name) {
  case CL_DEVICE_UUID_KHR:
    return answer(device_uuid(id));
  case CL_DRIVER_UUID_KHR:
    return answer(uuid_of(std::string("pocl-rvx ") + id->driver_version));
  // A LUID names an adapter of Windows.
  case CL_DEVICE_LUID_VALID_KHR:
    return answer(cl_bool{CL_FALSE});
  case CL_DEVICE_LUID_KHR:
    return answer(std::array<cl_uchar, CL_LUID_SIZE_KHR>{});
  case CL_DEVICE_NODE_MASK_KHR:
    return answer(cl_uint{0});
  // As CL_DEVICE_OPENCL_C_VERSION has it: the highest version all of whose features are there.
  case CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR:
    return answer(cl_version{CL_MAKE_VERSION(1, 2, 0)});
  case CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR:
    return answer(cl_device_integer_dot_product_capabilities_khr{
        CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR});
  // RVV has no dot product instruction, so none is faster than its products and sums written out.
  case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR:
  case CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR:
    return answer(cl_device_integer_dot_product_acceleration_properties_khr{});
  case CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR:
    return answer(cl_device_kernel_clock_capabilities_khr{CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR |
                                                          CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR |
                                                          CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR});
  case CL_DEVICE_CORES_PER_CLUSTER_RVX:
    return answer(cl_uint{device_of(id).cores_per_cluster});
  default:
    return CL_INVALID_VALUE;
  }
}

} // namespace

void add_extension_info(pocl_device_ops &ops) { ops.get_device_info_ext = guarded<extension_info>; }

} // namespace rvx::umd
