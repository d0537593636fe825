// The memory file that the KMD shares with the counter plugin: the device's timing model, and each launch's result.
// Both come from one build, so it needs no version. It is apart from the device's memory, which the protocol lays out.
#pragma once

#include "rvx/description/cost_table.h"
#include "rvx/kmd.h"
#include "rvx_protocol.h"

namespace rvx::counter {

static_assert(description::most_cache_levels == RVX_MAX_CACHE_LEVELS);

/// The memory of a description::Timing, in cycles and without pointers.
struct MemoryModel {
  uint32_t cache_levels = 0;
  description::Cache caches[description::most_cache_levels];
  uint32_t misses_in_flight = 1, prefetch_lines = 0;
  uint32_t latency = 0;
  double bytes_per_cycle = 1;
};

struct TimingFile {
  description::CostTable costs;
  MemoryModel memory;
  rvxLaunchTiming launches[RVX_RING_SLOTS]; ///< cleared by the host, and written before the launch's completion
};

/// A launch's `profile.slots` points to these arrays, one after the other.
enum ProfileArray { ProfileSlots, ProfileCycles, ProfileComputeCycles, ProfileArrays };

} // namespace rvx::counter
