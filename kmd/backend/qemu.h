#pragma once

#include "backend/backend.h"

namespace rvx::kmd {

/// The RAM of one or more QEMUs: a sparse file that belongs to this process, so that it outlives them. Each device has
/// its own part, and sees the others' too, which is how they share allocations.
struct QemuRam {
  /// One part of each of these sizes.
  explicit QemuRam(const std::vector<uint64_t> &part_bytes);

  UniqueFd file;
  uint64_t bytes = 0;
  std::vector<Extent> parts;
};

/// The backend that starts QEMU's `virt` machine on one part of `ram`.
std::unique_ptr<Backend> make_qemu_backend(const description::Device &device, int ordinal,
                                           std::shared_ptr<const QemuRam> ram, size_t part);

} // namespace rvx::kmd
