// The choice of a chunk: along which dimension the lanes run, and how many there are.
#pragma once

#include "vectorize/analysis/cost.h"

namespace rvx::compiler::lanes {

struct Plan {
  Chunk chunk;
  Estimate estimate;
};

/// The cheapest chunk for a prepared function, if any is possible.
std::optional<Plan> choose_plan(const BlockOrder &order, const Frequencies &frequencies, const Size3 &local_size,
                                const Machine &machine);

/// The plan in one line, for the kernel's author.
std::string describe(const Plan &plan);

} // namespace rvx::compiler::lanes
