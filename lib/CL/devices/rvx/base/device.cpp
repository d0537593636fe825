#include "base/device.h"

#include "base/clock.h"
#include "base/settings.h"
#include "rvx/support/log.h"

#include <algorithm>
#include <bit>

namespace rvx::umd {
namespace {

constexpr size_t max_name_bytes = 256;
/// OpenCL asks that one buffer can take a quarter of global memory, and at least 32 MiB.
constexpr uint64_t largest_buffer_divisor = 4, least_largest_buffer_bytes = 32 << 20;
/// The printf buffer takes a 64th of global memory, within these bounds.
constexpr uint64_t printf_divisor = 64, least_printf_bytes = 4 << 20, most_printf_bytes = 64 << 20;

/// Asks the KMD about one device, and keeps the last failure, so that a run of questions needs one check.
struct Questions {
  int ordinal;
  rvxDevice device = nullptr; ///< while it is null, only the description is asked
  std::string problem;

  void check(rvxStatus status) {
    if (status != RVX_SUCCESS)
      problem = rvxGetLastError();
  }

  uint64_t number(rvxDeviceAttribute which) {
    uint64_t value = 0;
    check(device ? rvxDeviceGetAttribute(&value, which, device) : rvxDescriptionGetAttribute(&value, which, ordinal));
    return value;
  }

  std::string text(rvxDeviceString which) {
    const char *value = "";
    check(device ? rvxDeviceGetString(&value, which, device) : rvxDescriptionGetString(&value, which, ordinal));
    return value;
  }

  std::vector<std::string> list(rvxDescriptionList which) {
    const char *const *items = nullptr;
    size_t count = 0;
    check(rvxDescriptionGetList(&items, &count, which, ordinal));
    return {items, items + count};
  }

  TimingModel model() {
    return {.cpu = text(RVX_STRING_CPU),
            .clock_hz = number(RVX_ATTRIBUTE_CLOCK_HZ),
            .cache_levels = number(RVX_ATTRIBUTE_CACHE_LEVELS),
            .memory_bytes_per_second = number(RVX_ATTRIBUTE_MEMORY_BYTES_PER_SECOND),
            .hart_operations_per_second = number(RVX_ATTRIBUTE_HART_OPERATIONS_PER_SECOND)};
  }

  compiler::Target target() {
    const uint64_t memory = number(RVX_ATTRIBUTE_GLOBAL_MEMORY_BYTES);
    const std::string cpu = text(RVX_STRING_CPU);
    return {.isa = text(RVX_STRING_ISA),
            .abi = text(RVX_STRING_ABI),
            .vlen = static_cast<unsigned>(number(RVX_ATTRIBUTE_VLEN)),
            .local_memory_bytes = number(RVX_ATTRIBUTE_LOCAL_MEMORY_BYTES),
            .stack_bytes = number(RVX_ATTRIBUTE_STACK_BYTES),
            .builtin_files = list(RVX_LIST_BUILTIN_SOURCES),
            .sysroot = text(RVX_STRING_SYSROOT),
            .max_buffer_bytes = std::max(memory / largest_buffer_divisor, std::min(memory, least_largest_buffer_bytes)),
            .cpu = cpu == "generic" ? "" : cpu,
            .timing = text(RVX_STRING_CORE_TIMING),
            .emulator = text(RVX_STRING_EMULATOR)};
  }
};

uint64_t ns_at_rate(uint64_t count, uint64_t per_second) {
  return (static_cast<unsigned __int128>(count) * second_ns + per_second - 1) / per_second;
}

} // namespace

uint64_t TimingModel::launch_ns(uint64_t cycles) const { return ns_at_rate(cycles, clock_hz); }

uint64_t TimingModel::transfer_ns(uint64_t bytes) const { return ns_at_rate(bytes, memory_bytes_per_second); }

Result<compiler::Target> target_of_device(int ordinal) {
  Questions ask{ordinal};
  compiler::Target target = ask.target();
  if (!ask.problem.empty())
    return failure(ask.problem);
  return target;
}

Result<std::unique_ptr<Device>> Device::open(int ordinal) {
  auto device = std::make_unique<Device>();
  if (rvxGetDevice(&device->kmd, ordinal) != RVX_SUCCESS)
    return failure(rvxGetLastError());

  Questions ask{ordinal, device->kmd};
  char name[max_name_bytes] = "";
  ask.check(rvxDeviceGetName(name, sizeof name, device->kmd));
  device->name = ask.text(RVX_STRING_DEVICE_NAME);
  if (device->name.empty())
    device->name = std::string_view(name).starts_with("rvx") ? name : std::string("rvx ") + name;
  device->version_text = ask.text(RVX_STRING_VERSION_TEXT);
  device->vendor = ask.text(RVX_STRING_VENDOR);
  device->vendor_id = ask.number(RVX_ATTRIBUTE_VENDOR_ID);
  device->is_gpu = ask.number(RVX_ATTRIBUTE_IS_GPU);
  device->cores_per_cluster = ask.number(RVX_ATTRIBUTE_CORES_PER_CLUSTER);
  device->harts = ask.number(RVX_ATTRIBUTE_CLUSTERS) * device->cores_per_cluster;
  device->why_no_counters = ask.text(RVX_STRING_NO_COUNTERS);
  device->max_group_items = ask.number(RVX_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  device->max_group_size = {ask.number(RVX_ATTRIBUTE_MAX_BLOCK_DIM_X), ask.number(RVX_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                            ask.number(RVX_ATTRIBUTE_MAX_BLOCK_DIM_Z)};
  device->max_argument_bytes = ask.number(RVX_ATTRIBUTE_MAX_ARGUMENT_BYTES);
  device->timer_hz = std::max<uint64_t>(ask.number(RVX_ATTRIBUTE_TIMER_HZ), 1);
  device->cache_bytes = ask.number(RVX_ATTRIBUTE_STATED_CACHE_BYTES);
  device->cache_line_bytes = ask.number(RVX_ATTRIBUTE_STATED_CACHE_LINE_BYTES);
  device->host_mapping = ask.number(RVX_ATTRIBUTE_HOST_MAPPING);
  device->equal_addresses = ask.number(RVX_ATTRIBUTE_EQUAL_ADDRESSES);
  device->memory_bytes = ask.number(RVX_ATTRIBUTE_GLOBAL_MEMORY_BYTES);
  device->target = ask.target();
  device->model = ask.model();
  device->models_event_times = settings().model_event_times && ask.number(RVX_ATTRIBUTE_TIMING);
  device->measures_cycles = ask.number(RVX_ATTRIBUTE_MEASURED_CYCLES);
  device->isa_extensions = ask.list(RVX_LIST_ISA_EXTENSIONS);
  device->has_float_vectors = std::ranges::count(device->isa_extensions, "zve32f") != 0;
  const auto names = ask.list(RVX_LIST_BUILTIN_KERNEL_NAMES), files = ask.list(RVX_LIST_BUILTIN_KERNEL_FILES);
  if (!ask.problem.empty())
    return failure(ask.problem);
  for (size_t index = 0; index < names.size(); ++index)
    device->own_kernels[names[index]] = files[index];

  if (settings().model_event_times && !device->models_event_times)
    RVX_LOG(Warning, "RVX_EVENT_TIMES is `model`, but the events of `", device->name, "` will have the host's times: ",
            device->why_no_counters.empty() ? "its backend has no timing model" : device->why_no_counters);
  RVX_LOG(Info, "OpenCL device ", ordinal, " is `", device->name, "`: ", device->target.isa, ", ", device->harts,
          " harts, ", device->memory_bytes >> 20, " MiB");
  return device;
}

uint64_t Device::printf_buffer_bytes() const {
  return std::clamp(memory_bytes / printf_divisor, least_printf_bytes, most_printf_bytes);
}

uint64_t Device::max_items_for(const compiler::KernelInfo &kernel) const {
  if (!kernel.uses_work_group || kernel.private_bytes == 0)
    return max_group_items;
  // The other half of the stack is left for spills and calls.
  const uint64_t fitting = std::max<uint64_t>(target.stack_bytes / 2 / kernel.private_bytes, 1);
  return std::min(std::bit_floor(fitting), max_group_items);
}

} // namespace rvx::umd
