// The choice of a chunk: along which dimension the lanes run, and how many there are.
#pragma once

#include "vectorize/analysis/cost.h"

namespace rvx::compiler::lanes {

/// The neighbours that merge_rows has made one work-item.
struct Rows {
  unsigned dimension = 0;
  unsigned count = 1;
};

struct Plan {
  Chunk chunk;
  Rows rows;
  Estimate estimate;
};

Plan plan_for(const Chunk &chunk, const BlockOrder &order, const Frequencies &frequencies, const Rows &rows,
              const Device &device);

/// The cheapest chunk for a prepared function, if any is possible.
std::optional<Plan> choose_plan(const BlockOrder &order, const Frequencies &frequencies, const Size3 &local_size,
                                const Rows &rows, const Device &device);

/// The plan in one line, for the kernel's author.
std::string describe(const Plan &plan);

} // namespace rvx::compiler::lanes
