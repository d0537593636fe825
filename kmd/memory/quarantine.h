#pragma once

#include "error.h"
#include "launch/link.h"
#include "memory/allocation.h"

namespace rvx::kmd {

/// Keeps freed memory from its next use while a running kernel may still reach it through a stale TLB entry.
class Quarantine {
public:
  /// A device's harts have to reach this mapping epoch.
  struct Flush {
    Link *link;
    uint64_t epoch;
  };

  void admit(std::shared_ptr<const Allocation> allocation, std::vector<Flush> flushes, bool discard_content);

  /// Runs `allocate`, and once more after emptying the quarantine if memory was short.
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
  struct Inmate {
    std::shared_ptr<const Allocation> allocation;
    std::vector<Flush> flushes;
  };

  /// Returns whether none is left.
  bool release_flushed();
  void ask_for_flushes();
  void force_flushes();

  std::mutex mutex_;
  std::deque<Inmate> inmates_;
};

} // namespace rvx::kmd
