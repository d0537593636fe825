#pragma once

#include "base/error.h"
#include "rvx/compiler/types.h"

#include <functional>
#include <map>
#include <memory>

namespace rvx::umd {

/// How a launch ended on the device.
struct LaunchEnd {
  rvxStatus status = RVX_ERROR_NOT_READY;
  bool was_in_ring = false; ///< if not, the device never saw it
  rvxLaunchResult result{};
  rvxLaunchTiming timing{}; ///< zeros unless the device is being timed by its model
  std::string message;      ///< the KMD's, unless it succeeded

  bool faulted() const { return result.fault.cause != RVX_FAULT_NONE; }
};

/// The timing model's figures for a device.
struct TimingModel {
  std::string cpu;
  uint64_t clock_hz = 0, cache_levels = 0, memory_bytes_per_second = 0, hart_operations_per_second = 0;

  // In nanoseconds, rounded up.
  uint64_t launch_ns(uint64_t cycles) const;
  uint64_t transfer_ns(uint64_t bytes) const;
};

/// What the driver knows of one accelerator, all of it asked of the KMD. It lives as long as the process.
struct Device {
  rvxDevice kmd = nullptr;
  std::string name, vendor;
  std::string version_text; ///< the description's, or empty
  uint32_t vendor_id = 0;
  bool is_gpu = false;
  unsigned harts = 0, cores_per_cluster = 0;
  uint64_t max_group_items = 0;
  compiler::Size3 max_group_size{};
  uint64_t memory_bytes = 0;
  uint64_t max_argument_bytes = 0;
  uint64_t timer_hz = 1;
  uint64_t cache_bytes = 0, cache_line_bytes = 0; ///< 0 unless the description gives them
  bool host_mapping = false;
  bool equal_addresses = false;
  bool has_float_vectors = false;
  std::string why_no_counters; ///< empty if launches are counted
  TimingModel model;
  bool models_event_times = false; ///< RVX_EVENT_TIMES asks for that, and the device can do it
  bool measures_cycles = false;    ///< a launch's cycles come from the harts' own counters, and not from the model
  compiler::Target target;
  std::vector<std::string> isa_extensions;        ///< sorted, the implied ones included
  std::map<std::string, std::string> own_kernels; ///< its description's built-in kernels: name and source file

  /// Runs a launch that belongs to no queue, such as a program's initialiser, after all that the device has been given,
  /// and waits for it. The device's Submitter provides this, since nothing else may write to the ring.
  std::function<LaunchEnd(const rvxLaunchConfig &, rvxContext)> run_and_wait;

  /// Starts the device if need be.
  static Result<std::unique_ptr<Device>> open(int ordinal);

  /// The size of its printf buffer. That holds each call's format as well as its values, so it takes less text.
  uint64_t printf_buffer_bytes() const;
  /// The largest work-group of this kernel whose private memory fits on a hart's stack.
  uint64_t max_items_for(const compiler::KernelInfo &kernel) const;
};

/// What to compile for, for the device with this ordinal. It does not start the device.
Result<compiler::Target> target_of_device(int ordinal);

} // namespace rvx::umd
