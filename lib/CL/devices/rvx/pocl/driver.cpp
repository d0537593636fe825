// The driver's entry point, and PoCL's operations on devices and contexts.
#include "base/settings.h"
#include "observe/observers.h"
#include "pocl/fork.h"
#include "pocl/objects.h"
#include "pocl/operations.h"
#include "rvx/support/log.h"

extern "C" int pocl_device_get_env_count(const char *driver);

namespace rvx::umd {
namespace {

using Devices = std::vector<std::unique_ptr<DeviceData>>;

/// Starts the devices that RVX_DEVICE names. If one fails there are none, as later ones would shift into its place.
Result<Devices> open_devices() {
  if (const Result<> valid = options::validate(); !valid)
    return failure(valid.error());
  int count = 0;
  if (rvxGetDeviceCount(&count) != RVX_SUCCESS)
    return failure(rvxGetLastError());
  if (static_cast<size_t>(count) > Residency::max_devices)
    return failure("RVX_DEVICE names more than " + std::to_string(Residency::max_devices) + " devices");
  settings(); // read now, as the application may change its environment later
  install_observers(make_observers());

  std::vector<std::unique_ptr<Device>> opened;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    auto device = Device::open(ordinal);
    if (!device)
      return failure(device.error());
    opened.push_back(std::move(*device));
  }
  Devices devices;
  try {
    for (std::unique_ptr<Device> &device : opened) {
      Submitter &submitter = Submitter::start(*device);
      devices.emplace_back(new DeviceData{std::move(device), submitter});
    }
  } catch (const std::system_error &error) {
    return failure(std::string("cannot start a thread: ") + error.what());
  }
  return devices;
}

const Devices &devices() {
  static auto &opened = *new Devices([] {
    Result<Devices> devices = open_devices();
    if (!devices)
      RVX_LOG(Error, "no device: ", devices.error());
    return devices ? std::move(*devices) : Devices();
  }());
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
  describe_device(device_of(id), devices().size() > 1, id);
  return CL_SUCCESS;
}

cl_int read_timers(cl_device_id id, cl_ulong *device_time, cl_ulong *host_time) {
  *host_time = pocl_gettimemono_ns();
  if (device_time)
    *device_time = device_of(id).models_event_times ? modelled_now_ns() : *host_time;
  return CL_SUCCESS;
}

int init_context(cl_device_id, cl_context context) {
  note_device_in_use();
  if (context->driver_data)
    return CL_SUCCESS;
  std::vector<const Device *> members;
  for (cl_device_id id : std::span(context->devices, context->num_devices))
    if (is_rvx_device(id))
      members.push_back(&device_of(id));
  Context::ErrorCallback callback;
  if (context->pfn_notify)
    callback = [notify = context->pfn_notify, data = context->notify_user_data](const std::string &message) {
      notify(message.c_str(), nullptr, 0, data);
    };
  context->driver_data = new ContextData{std::make_shared<Context>(std::move(members), std::move(callback))};
  return CL_SUCCESS;
}

int free_context(cl_device_id, cl_context context) {
  delete static_cast<ContextData *>(std::exchange(context->driver_data, nullptr));
  return CL_SUCCESS;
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
  add_extension_info(*ops);
  add_memory_operations(*ops);
  add_build_operations(*ops);
  add_kernel_operations(*ops);
  add_queue_operations(*ops);
}
