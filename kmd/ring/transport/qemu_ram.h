#pragma once

#include "host.h"
#include "memory/aperture.h"
#include "rvx/description/description.h"
#include "rvx/support/unique_fd.h"

namespace rvx::kmd::ring {

/// The RAM of one or more QEMUs: a sparse file that belongs to this process, so that it outlives them. Each device has
/// its own part, and sees the others' too, which is how they share allocations.
struct QemuRam {
  static constexpr uint64_t part_alignment = 2 * mib;
  /// The part of a device that is not coherent holds its memory so many times, for firmware/cache_stand_in.c.
  static constexpr uint64_t stand_in_copies = 3;

  /// The RAM in which `parts[ordinal]` is this device's.
  static std::shared_ptr<const QemuRam> of(const description::Device &device, int ordinal);

  /// One part of each of these sizes.
  explicit QemuRam(const std::vector<uint64_t> &part_bytes);

  UniqueFd file;
  uint64_t bytes = 0;
  std::vector<Extent> parts;
};

} // namespace rvx::kmd::ring
