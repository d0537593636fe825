#pragma once

#include "backend.h"
#include "described_device.h"

#include <atomic>
#include <memory>

namespace rvx::kmd {

/// An open device: what its description and its backend say of it, and how much global memory is in use. Thread-safe.
class Device {
public:
  /// Opens the device, and checks it against its description.
  Device(const DescribedDevice &described, int ordinal);

  const Backend &backend() const { return backend_; }
  rvxBackendDevice handle() const { return handle_.get(); }
  const std::string &name() const { return described_.description().name; }
  uint64_t attribute(rvxDeviceAttribute attribute) const;
  const char *text(rvxDeviceString which) const;
  rvxHartMemory hart_memory(uint32_t cluster, uint32_t core) const;

  bool has(rvxBackendCapability capability) const { return (info_.capabilities & capability) != 0; }
  bool can_share_with(const Device &other) const;

  /// Global memory is counted in whole pages. charge() throws if too little is left.
  uint64_t total_bytes() const { return attribute(RVX_ATTRIBUTE_GLOBAL_MEMORY_BYTES); }
  uint64_t free_bytes() const { return free_bytes_; }
  void charge(uint64_t bytes);
  void refund(uint64_t bytes);

  void check_argument_bytes(size_t bytes) const;

  // These two return false if the time ran out.
  bool wait_for_room(size_t argument_bytes, uint64_t timeout_ns) const;
  bool wait(rvxTicket ticket, uint64_t timeout_ns) const;

  /// How the launch ended, or RVX_ERROR_NOT_READY.
  rvxStatus take_result(rvxLaunchResult &result, rvxTicket ticket) const;
  /// Returns false while the launch is pending. Gives zeros if the backend has no timing.
  bool get_timing(rvxLaunchTiming &timing, rvxTicket ticket) const;

  void inject(rvxInjectedFault fault);
  void fail_if_out_of_memory_was_injected();

  void at_exit() const;

private:
  void check_against_description() const;

  const DescribedDevice &described_;
  const Backend backend_;
  std::unique_ptr<rvxBackendDevice_st, void (*)(rvxBackendDevice)> handle_;
  rvxBackendInfo info_{}; ///< without its text, which is in the next two
  std::string backend_name_, why_no_counters_;
  unsigned share_group_ = 0; ///< unlike the backend's number, it means the same for all backends
  std::atomic<uint64_t> free_bytes_;
  std::atomic<bool> out_of_memory_injected_ = false;
};

inline bool is_not_ready(rvxStatus status) { return status == RVX_ERROR_NOT_READY; }

} // namespace rvx::kmd
