// Where two runs' memory differs, in the terms of the kernel's arguments.
#pragma once

#include "observe/verify_mirror.h"

namespace rvx::umd {

struct Differences {
  /// For each region that differs: the first place, both values there, and how many values differ.
  std::vector<std::string> places;
  bool only_nan_payloads = true;
};

/// Makes `scalar` agree with `optimized` where each holds a pointer that belongs to its own run: one into its code and
/// constants, as in a C++ object with virtual functions, or into a hart's stack or local memory.
void ignore_own_pointers(const Launch &launch, const Contents &optimized, Launches parts, Contents &scalar);

Differences find_differences(std::span<const SavedRegion> regions, Launches parts, const Contents &optimized,
                             const Contents &scalar);

/// Such as "argument 1, `out`, at byte offset 16", for an address in one of the regions.
std::string describe_address(std::span<const SavedRegion> regions, Launches parts, uint64_t address);

} // namespace rvx::umd
