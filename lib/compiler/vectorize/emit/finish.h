// The passes that follow the optimiser on a chunk function. Each is explained where it is defined.
#pragma once

#include <llvm/IR/PassManager.h>

namespace rvx::compiler::lanes {

bool narrow_masked_stores(llvm::Function &function);
void define_vector_operands(llvm::Function &function);
void restore_mask_reductions(llvm::Function &function);
void mask_increments(llvm::Function &function);
void keep_comparisons_in_place(llvm::Function &function);
void hide_loop_bases(llvm::Function &function, llvm::FunctionAnalysisManager &analyses);
void sink_tile_addresses(llvm::Function &function, llvm::FunctionAnalysisManager &analyses);

} // namespace rvx::compiler::lanes
