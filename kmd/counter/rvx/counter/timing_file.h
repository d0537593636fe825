// The memory file that the KMD shares with the counter plugin: the device's timing model, and each launch's result.
// Both come from one build, so it needs no version. It is apart from the device's memory, which the protocol lays out.
#pragma once

#include "rvx/description/cost_table.h"
#include "rvx/description/instruction.h"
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

/// One of the description's instructions, with its cost for each shape of vector.
struct OwnInstruction {
  description::InstructionForm form;
  description::Cost costs[description::element_sizes][description::lmuls];

  const description::Cost &cost(description::VectorShape shape) const {
    using namespace description;
    return costs[std::min(shape.log2_element_bytes, element_sizes - 1)]
                [std::max(shape.log2_lmul, least_log2_lmul) - least_log2_lmul];
  }
};

struct TimingFile {
  description::CostTable costs;
  MemoryModel memory;
  rvxLaunchTiming launches[RVX_RING_SLOTS]; ///< cleared by the host, and written before the launch's completion
  uint32_t own_instruction_count = 0;
  OwnInstruction own_instructions[description::most_instructions];
};

/// A launch's `profile.slots` points to these arrays, one after the other.
enum ProfileArray { ProfileSlots, ProfileCycles, ProfileComputeCycles, ProfileArrays };

} // namespace rvx::counter
