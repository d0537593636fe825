// What the harts, their signal handlers and the thread that reads messages share.
#pragma once

#include "memory.h"
#include "switch.h"

#include <atomic>
#include <csignal>
#include <pthread.h>

namespace rvx::agent {

struct Device;

/// A thread that runs work-groups.
struct Hart {
  /// It has room for a signal's frame with the widest vector registers. It comes first, so that a handler finds the
  /// hart from the stack's address: a kernel may have changed every register.
  alignas(64) char signal_stack[128 << 10];

  Device *device = nullptr;
  uint64_t index = 0;
  pthread_t thread{};
  SavedRegisters saved{};
  std::atomic<bool> in_kernel = false; ///< a signal may send it to leave_guarded
  volatile uint64_t group[3] = {};
  uint64_t csrs[RVX_MAX_CSRS] = {}; ///< the values of the configuration's

  /// The access that it was last sent back to, after its memory had been mapped.
  struct Retry {
    uint64_t pc, address, mapping;
    bool operator==(const Retry &) const = default;
  } last_retry{};
};

struct Device {
  explicit Device(const wire::Configure &configuration) : configuration(configuration), memory(configuration) {}

  const wire::Configure configuration;
  Memory memory;
  std::vector<Hart *> harts; ///< they live as long as the process
  const std::byte *arguments = nullptr;

  // Of the running launch.
  uint64_t function = 0, emulator = 0;
  std::atomic<bool> is_stopping = false, has_fault = false;
  wire::Fault fault{}; ///< written by the hart that set `has_fault`
};

} // namespace rvx::agent
