#pragma once

#include <memory>
#include <mutex>

namespace rvx::umd {

class KernelHistory;

/// Fusion's part of a Kernel. The counts are guarded by the graph's mutex.
struct FusionMarks {
  uint32_t launches = 0;
  int credit = 0; ///< its launches are held back while this is positive
  std::once_flag has_history;
  std::shared_ptr<KernelHistory> history;
};

} // namespace rvx::umd
