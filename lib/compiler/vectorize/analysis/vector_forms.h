// Chooses among the vector forms that a device's built-in has.
#pragma once

#include "vectorize/analysis/shapes.h"

namespace rvx::compiler::lanes {

struct VectorForm {
  llvm::Function *function = nullptr;
  unsigned elements = 0; ///< that one call can take
};

/// The form that serves a chunk's lanes with the least work; empty if none can.
std::optional<VectorForm> vector_form_for(const llvm::CallInst &call, const Shapes &shapes);

} // namespace rvx::compiler::lanes
