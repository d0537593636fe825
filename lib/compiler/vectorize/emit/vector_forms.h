#pragma once

#include "vectorize/analysis/vector_forms.h"
#include "vectorize/emit/lane_builder.h"

namespace rvx::compiler::lanes {

/// The results of `call` for all lanes. If the chunk is longer than the form's vectors, that is called for each piece.
llvm::Value *emit_vector_form(LaneBuilder &builder, llvm::CallInst &call, VectorForm form);

} // namespace rvx::compiler::lanes
