// What the driver keeps behind each of PoCL's objects, and how to get from the object to it.
#pragma once

#include "pocl/pocl_core.h"

#include "fusion/stage.h"
#include "pocl/events.h"

namespace rvx::umd {

/// A context may hold remote devices too.
inline bool is_rvx_device(cl_device_id id) { return std::string_view(id->ops->device_name) == "rvx"; }

struct DeviceData {
  const std::unique_ptr<Device> device;
  Submitter &submitter;

  static DeviceData &of(cl_device_id id) { return *static_cast<DeviceData *>(id->data); }
};

inline const Device &device_of(cl_device_id id) { return *DeviceData::of(id).device; }

struct ContextData {
  const std::shared_ptr<Context> context;
  const std::shared_ptr<Scheduler> scheduler = std::make_shared<Scheduler>();
  ExternalEvents external_events{*scheduler};

  static ContextData &of(cl_context context) { return *static_cast<ContextData *>(context->driver_data); }
};

inline Context &context_of(cl_context context) { return *ContextData::of(context).context; }

struct QueueData {
  const std::shared_ptr<Queue> queue;
  const std::shared_ptr<FusionStage> fusion;

  static QueueData &of(cl_command_queue queue) { return *static_cast<QueueData *>(queue->data); }
};

/// Null until the program has been built for the device with this index in the program.
inline Program *program_of(cl_program program, size_t device_index) {
  return static_cast<Program *>(program->data[device_index]);
}

/// For one device of a cl_kernel.
struct KernelData {
  Kernel &kernel;
  std::shared_ptr<const std::string> label; ///< of cl_rvx_kernel_label, or null

  static KernelData &of(cl_kernel kernel, cl_device_id device) {
    cl_device_id *devices = kernel->program->devices;
    return *static_cast<KernelData *>(
        kernel->data[std::find(devices, devices + kernel->program->num_devices, device) - devices]);
  }
};

inline MemoryView &view_of(const pocl_mem_identifier *id) { return *static_cast<MemoryView *>(id->mem_ptr); }

/// For a sub-buffer, that of its parent.
inline MemoryView &view_of(cl_mem memory, cl_device_id device) {
  while (memory->device_ptrs == nullptr)
    memory = memory->parent;
  return view_of(&memory->device_ptrs[device->global_mem_id]);
}

} // namespace rvx::umd
