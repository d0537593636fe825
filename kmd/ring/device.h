#pragma once

#include "launch/queue.h"
#include "memory/deferred_frees.h"
#include "memory/fixed_memory.h"
#include "memory/workspace.h"

namespace rvx::kmd::ring {

/// A device that runs our firmware: its transport, its memory and its queue. Thread-safe.
class Device {
public:
  explicit Device(const rvxBackendSettings &settings);

  /// Its text lives as long as the device.
  rvxBackendInfo info() const;

  const description::Device &description() const { return description_; }
  unsigned harts() const { return description_.clusters * description_.cores; }
  bool has_counters() const { return why_no_counters_.empty(); }
  int process_id() const { return transport_->process_id(); }

  Connection &connection() { return connection_; }
  Queue &queue() { return *queue_; }
  PhysicalMemory &memory() { return *memory_; }
  const Workspace &workspace() const { return *workspace_; }
  const FixedMemory &fixed_memory() const { return *fixed_memory_; }
  rvxHartMemory hart_memory(unsigned hart) const;
  DeferredFrees &deferred_frees() { return deferred_frees_; }

  /// Null without paging.
  HostAddresses *host_addresses() { return host_addresses_ ? &*host_addresses_ : nullptr; }

  void inject(rvxInjectedFault fault);

private:
  const AddressLayout &own_layout() const;
  void check_against_description() const;
  void configure();
  void reconnect();

  const description::Device description_;
  const std::unique_ptr<Transport> transport_;
  Connection connection_;
  std::string why_no_counters_;
  std::optional<PhysicalMemory> memory_;
  std::optional<Workspace> workspace_;
  std::optional<FixedMemory> fixed_memory_;
  std::optional<HostAddresses> host_addresses_;
  DeferredFrees deferred_frees_;
  std::atomic<bool> start_failure_injected_ = false;
  std::optional<Queue> queue_;
};

} // namespace rvx::kmd::ring
