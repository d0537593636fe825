#pragma once

#include "launch/program.h"
#include "rvx/support/grid.h"

#include <optional>

namespace rvx::umd {

/// A local size that the driver chooses has to divide the global size, so odd global sizes would each get a variant of
/// their own, and a prime one no lanes. If the kernel cannot tell, such a launch runs on this grid instead.
std::optional<Grid> padded_grid(Kernel &kernel, const Grid &grid);

} // namespace rvx::umd
