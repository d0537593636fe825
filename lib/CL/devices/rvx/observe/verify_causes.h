// Looks in the kernel for a reason why two correct compilations of it may differ. It runs the kernel's probe twice,
// with different bytes in all that the kernel does not initialise, and searches the first run's accesses for a race.
#pragma once

#include "observe/verify_mirror.h"
#include "observe/verify_report.h"

namespace rvx::umd {

struct Examination {
  /// Makes `scalar` agree with `optimized` in the bytes that the kernel stores without ever having set them.
  void ignore_padding(const Contents &optimized, Contents &scalar) const;
  Explanation explain(const Contents &optimized, const Contents &scalar) const;

  std::vector<Contents> runs; ///< none if the probe could not be run
  std::string conflict;       ///< between two work-items, if one was found
  bool has_atomics = false, has_relaxed_math = false;
  bool saw_all_accesses = true;
};

/// Gives `parts` the probe's code.
Examination examine(const AddressSpace &space, const Context &context, std::span<const SavedRegion> regions,
                    std::span<Launch> parts, uint64_t limit_ns);

} // namespace rvx::umd
