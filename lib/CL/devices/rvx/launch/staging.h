#pragma once

#include "launch/launch.h"

namespace rvx::umd {

/// A launch with what it needs on the device only while it runs: a printf buffer, image descriptors and a check table.
struct StagedLaunch : Launch {
  StagedLaunch() = default;
  explicit StagedLaunch(const Launch &launch) : Launch(launch) {}

  /// Just before the launch starts: brings its buffers to the device, and sets up its scratch memory.
  ClResult<> stage(Context &context, size_t device_index);
  /// The part of staging that completes the argument block, with scratch memory from `space`.
  ClResult<> stage_arguments(const Context &context);
  /// What the KMD takes. It points into this object.
  rvxLaunchConfig config();
  /// Once it has ended, well or not: prints what it printed, and returns its scratch memory.
  void unstage(const Context &context);

  AddressSpace *space = nullptr; ///< in which it runs
  Allocation printf_buffer, tables;
  std::vector<rvxHartTime> hart_times; ///< the KMD fills these in if an observer has made room for them
};

} // namespace rvx::umd
