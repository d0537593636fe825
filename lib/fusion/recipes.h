#pragma once

#include "dependences.h"

namespace rvx::fusion {

/// Fills in the rest of `steps.front()`, which has several statements. The other steps follow it.
void complete_step(std::span<Step> steps, std::span<const Range> released, Dependences &dependences);

} // namespace rvx::fusion
