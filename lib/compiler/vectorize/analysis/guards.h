#pragma once

#include "vectorize/analysis/shapes.h"

namespace rvx::compiler::lanes {

/// A guess of the share of chunks in which the guard of a value fails. It grows with the lanes, which must all lie in
/// one row for `i % width`, or in one team for `id & (width - 1)`.
double failure_of_guard(const llvm::Value *value, const Shapes &shapes, unsigned depth = 0);

} // namespace rvx::compiler::lanes
