// The driver's entry point, and PoCL's operations on devices, contexts and memory.
#include "fork.h"
#include "mapping.h"
#include "operations.h"
#include "options.h"
#include "svm.h"

extern "C" int pocl_device_get_env_count(const char *driver);

namespace rvx::umd {
namespace {

/// Starts the devices that RVX_DEVICE names. If one fails there are none, as later ones would shift into its place.
std::vector<std::unique_ptr<Device>> open_devices() {
  int count = 0;
  std::string problem;
  if (!read_options())
    problem = read_options().error();
  else if (rvxGetDeviceCount(&count) != RVX_SUCCESS)
    problem = rvxGetLastError();
  else if (static_cast<size_t>(count) > Residency::max_devices)
    problem = "RVX_DEVICE names more than " + std::to_string(Residency::max_devices) + " devices";

  std::vector<std::unique_ptr<Device>> opened;
  for (int ordinal = 0; problem.empty() && ordinal < count; ++ordinal) {
    if (auto device = Device::open(ordinal))
      opened.push_back(std::move(*device));
    else
      problem = device.error();
  }
  if (problem.empty())
    return opened;
  print_error("no device: " + problem);
  return {};
}

const std::vector<std::unique_ptr<Device>> &devices() {
  static const auto &opened = *new std::vector(open_devices());
  return opened;
}

unsigned probe(pocl_device_ops *) {
  // POCL_DEVICES is often set for a distribution's PoCL, so it hides rvx only where it asks for remote devices alone.
  if (pocl_device_get_env_count("remote") > 0 && pocl_device_get_env_count("rvx") <= 0)
    return 0;
  return devices().size();
}

cl_int init_device(unsigned ordinal, cl_device_id id, const char *) {
  id->data = devices()[ordinal].get();
  // To PoCL, all rvx devices have one memory: Buffer moves content between them.
  id->global_mem_id = id->dev_id - ordinal;
  guard_forked_children(id);
  describe_device(*devices()[ordinal], devices().size() > 1, id);
  return CL_SUCCESS;
}

cl_int read_timers(cl_device_id, cl_ulong *device_time, cl_ulong *host_time) {
  *host_time = pocl_gettimemono_ns();
  if (device_time)
    *device_time = *host_time;
  return CL_SUCCESS;
}

int init_context(cl_device_id, cl_context context) {
  if (!context->driver_data)
    context->driver_data = new std::shared_ptr<Context>(std::make_shared<Context>(context));
  return CL_SUCCESS;
}

int free_context(cl_device_id, cl_context context) {
  delete static_cast<std::shared_ptr<Context> *>(std::exchange(context->driver_data, nullptr));
  return CL_SUCCESS;
}

void add_memory_operations(pocl_device_ops &ops) {
  ops.create_mem_obj = guarded<create_memory_object>;
  ops.alloc_mem_obj = [](cl_device_id, cl_mem, void *) -> cl_int {
    return CL_MEM_OBJECT_ALLOCATION_FAILURE; // asked only for an object that create_mem_obj did not allocate
  };
  ops.view_buffer_as_image = guarded<view_buffer_as_image>;
  ops.free = free_memory_object;
  ops.get_mapping_ptr = guarded<begin_mapping>;
  ops.free_mapping_ptr = end_mapping;
  ops.svm_alloc_in_context = [](cl_device_id, cl_context context, cl_svm_mem_flags flags, size_t size) {
    return allocate_svm(context, flags, size);
  };
  ops.svm_free = [](cl_device_id, void *pointer) { free_svm(pointer); };
}

} // namespace
} // namespace rvx::umd

extern "C" __attribute__((visibility("default"))) void pocl_rvx_init_device_ops(pocl_device_ops *ops) {
  using namespace rvx::umd;
  ops->device_name = "rvx";
  ops->probe = probe;
  ops->init = guarded<init_device>;
  ops->get_synchronized_timestamps = read_timers;
  ops->init_context = guarded<init_context>;
  ops->free_context = free_context;
  add_memory_operations(*ops);
  add_build_operations(*ops);
  add_kernel_operations(*ops);
  add_queue_operations(*ops);
}
