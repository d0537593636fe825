#pragma once

#include <cstddef>
#include <vector>

namespace rvx::kmd::ring {

/// Which of the host's cores QEMU's harts may run on. The host's scheduler often wakes a thread on the core of its
/// waker, and takes longer to notice than most launches run. Whatever the host refuses is left as it is.
class HartPlacement {
public:
  HartPlacement(int qemu, unsigned harts);

  /// Divides the cores among the harts, so that hart 0 does not get `callers_core`.
  void spread(int callers_core);

  /// Lets every hart run on every core again.
  void release();

private:
  /// Core i goes into set i % `sets`. Hart 0 runs on `first_set`, and each further hart on the next set.
  void assign(size_t sets, size_t first_set);

  std::vector<int> threads_; ///< by hart; 0 if not found
  std::vector<int> cores_;
  size_t sets_ = 1, first_set_ = 0;
};

} // namespace rvx::kmd::ring
