#pragma once

#include "launch/program.h"
#include "rvx/support/grid.h"

#include <functional>
#include <optional>

namespace rvx::umd {

/// The bits of the launch's integer argument at this offset in the argument block; 0 if there is none.
using IntegerAt = std::function<uint64_t(uint64_t offset)>;

/// A local size that the driver chooses has to divide the global size, so odd global sizes would each get a variant of
/// their own, and a prime one no lanes. One that the application gives may leave lanes or harts idle. If the kernel
/// cannot tell, such a launch runs on this grid instead.
std::optional<Grid> padded_grid(Kernel &kernel, const Grid &grid, const IntegerAt &integer_at);

} // namespace rvx::umd
