#pragma once

#include "code_options.h"
#include "rvx/kmd.h"
#include "slab.h"

#include <set>

namespace rvx::kmd::accel {

/// What all contexts of a device have in common.
struct Card {
  std::filesystem::path node;
  drm_rvx_info info;
  uint64_t stack_bytes, local_memory_bytes; ///< for each hart, in whole pages

  unsigned harts() const { return info.clusters * info.cores_per_cluster; }
  rvxHartMemory hart_memory(uint64_t hart) const {
    return {info.local_memory + hart * info.hart_stride, info.stack_top + hart * info.hart_stride - stack_bytes};
  }
  /// Of one launch, with its harts' times.
  uint64_t result_bytes() const { return sizeof(drm_rvx_result) + harts() * sizeof(drm_rvx_span); }
};

/// An address space, which is an open file of the driver with stacks and local memory of its own. Thread-safe.
class Context {
public:
  explicit Context(const Card &card);

  CardFile &file() const { return *file_; }
  std::shared_ptr<const Allocation> allocate(uint64_t bytes) { return allocator_.allocate(bytes); }

  /// Makes the page at `address` read as zero.
  void bind_guard(uint64_t address);
  bool is_guard(uint64_t address) const;
  void set_code_options(uint64_t module_base, const CodeOptions &options);
  /// Removes the bindings of a range, with its guard and its code's options.
  void unbind(uint64_t address, uint64_t bytes);

  /// The launch, but for its fences. Its result goes to `slot`, which is below DRM_RVX_MAX_PENDING.
  drm_rvx_submit describe(const rvxLaunchConfig &config, uint64_t slot) const;
  const drm_rvx_result &result(uint64_t slot) const;

private:
  const Card &card_;
  const std::shared_ptr<CardFile> file_;
  Allocator allocator_;
  const Slab results_;
  const Handle zero_page_;

  mutable std::mutex mutex_;
  std::set<uint64_t> guards_;
  std::map<uint64_t, CodeOptions> code_options_; ///< by the module's base
};

} // namespace rvx::kmd::accel
