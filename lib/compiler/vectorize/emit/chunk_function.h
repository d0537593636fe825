#pragma once

#include "vectorize/analysis/shapes.h"

namespace rvx::compiler::lanes {

/// A new function that runs a chunk of the function that `shapes` describes, and takes over its debug information.
llvm::Function *emit_chunk_function(const Shapes &shapes);

} // namespace rvx::compiler::lanes
