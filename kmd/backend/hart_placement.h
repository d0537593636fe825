#pragma once

#include <cstddef>
#include <vector>

namespace rvx::kmd {

/// Which of the host's cores QEMU's harts may run on. The host's scheduler often wakes a thread on the core of its
/// waker, and takes longer to notice than most launches run. Whatever the host refuses is left as it is.
class HartPlacement {
public:
  HartPlacement(int qemu, unsigned harts);

  /// Deals the cores out to the harts, so that hart 0 does not get `callers_core`.
  void spread(int callers_core);

  /// Lets every hart run on every core again.
  void release();

private:
  void deal(size_t hands, size_t leaders_hand);

  std::vector<int> threads_; ///< by hart; 0 if not found
  std::vector<int> cores_;
  size_t hands_ = 1, leaders_hand_ = 0;
};

} // namespace rvx::kmd
