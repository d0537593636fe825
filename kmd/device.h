#pragma once

#include "described_device.h"
#include "launch/queue.h"
#include "memory/quarantine.h"
#include "memory/workspace.h"

namespace rvx::kmd {

/// A running device. Thread-safe.
class Device {
public:
  /// `described` has its clusters and cores filled in, and outlives the device.
  Device(const DescribedDevice &described, std::unique_ptr<Backend> backend);

  /// The memory to give a device so that it can always deliver its global memory.
  static uint64_t ample_memory_bytes(const description::Device &description);

  const description::Device &description() const { return description_; }
  unsigned harts() const { return description_.clusters * description_.cores; }
  bool has_counters() const { return why_no_counters_.empty(); }
  const std::string &why_no_counters() const { return why_no_counters_; }
  unsigned share_group() const { return backend_->share_group(); }
  uint64_t attribute(rvxDeviceAttribute attribute) const;
  const char *text(rvxDeviceString which) const;

  Link &link() { return link_; }
  Queue &queue() { return *queue_; }
  PhysicalMemory &memory() { return *memory_; }
  const Workspace &workspace() const { return *workspace_; }
  Quarantine &quarantine() { return quarantine_; }

  /// Null without paging.
  HostAddresses *host_addresses() { return description_.paging ? &host_addresses_ : nullptr; }

  /// Global memory is counted in whole pages. charge() throws if too little is left.
  uint64_t total_bytes() const { return description_.global_memory_bytes / page_bytes * page_bytes; }
  uint64_t free_bytes() const { return free_bytes_; }
  void charge(uint64_t bytes);
  void refund(uint64_t bytes) { free_bytes_ += round_up(bytes, page_bytes); }

  void inject(rvxInjectedFault fault);
  void fail_if_injected(rvxInjectedFault fault);

private:
  void check_against_description() const;
  void configure();

  const DescribedDevice &described_;
  const description::Device &description_;
  const std::unique_ptr<Backend> backend_;
  Link link_;
  std::string why_no_counters_;
  std::optional<PhysicalMemory> memory_;
  std::optional<Workspace> workspace_;
  HostAddresses host_addresses_;
  Quarantine quarantine_;
  std::atomic<uint64_t> free_bytes_;
  std::atomic<unsigned> injected_ = 0; ///< a bit for each rvxInjectedFault
  std::optional<Queue> queue_;
};

} // namespace rvx::kmd
