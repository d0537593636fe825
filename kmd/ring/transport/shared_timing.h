#pragma once

#include "memory/aperture.h"
#include "rvx/description/description.h"
#include "rvx/kmd.h"
#include "rvx/support/unique_fd.h"

namespace rvx::kmd::ring {

/// The memory file that tells QEMU's counter the device's timing model, and in which it leaves each launch's timing.
class SharedTiming {
public:
  explicit SharedTiming(const description::Device &device);

  int file() const { return file_.get(); }

  /// One for each slot of the ring.
  rvxLaunchTiming *launches() const;

private:
  UniqueFd file_;
  Mapping mapping_;
};

} // namespace rvx::kmd::ring
