#pragma once

#include "vectorize/analysis/shapes.h"

namespace rvx::compiler::lanes {

/// Whether some lanes may go round a loop again while others are at a barrier in it, and come to that barrier later.
bool may_reach_barrier_out_of_step(const Shapes &shapes);

} // namespace rvx::compiler::lanes
