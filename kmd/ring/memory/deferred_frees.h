#pragma once

#include "error.h"
#include "launch/connection.h"
#include "memory/allocation.h"

namespace rvx::kmd::ring {

/// Keeps freed memory from its next use while a running kernel may still reach it through a stale TLB entry.
class DeferredFrees {
public:
  /// A TLB flush: all busy harts of a device have to reach this mapping epoch.
  struct Flush {
    Connection *connection;
    uint64_t epoch;
  };

  /// Holds on to an unmapped allocation until the flushes have happened.
  void release_after(std::vector<Flush> flushes, std::shared_ptr<const Allocation> allocation);

  /// Runs `allocate`. If memory was short, has the harts flush so that all deferred frees happen, and runs it again.
  template <typename Function>
  void retry_when_full(Function allocate) {
    release_flushed();
    try {
      return allocate();
    } catch (const Error &error) {
      if (error.status() != RVX_ERROR_OUT_OF_MEMORY)
        throw;
    }
    force_flushes();
    allocate();
  }

private:
  struct Entry {
    std::shared_ptr<const Allocation> allocation;
    std::vector<Flush> flushes;
  };

  /// Returns whether none is left.
  bool release_flushed();
  void ask_for_flushes();
  void force_flushes();

  std::mutex mutex_;
  std::deque<Entry> entries_;
};

} // namespace rvx::kmd::ring
