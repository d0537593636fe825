#pragma once

#include <llvm/IR/PassManager.h>

namespace rvx::compiler {

/// Moves loads back into a loop, where more have been hoisted out of it than there are registers.
bool sink_hoisted_loads(llvm::Function &function, llvm::FunctionAnalysisManager &analyses, unsigned vlen);

/// Deletes the stores to local memory that the rest of the work-group never reads.
bool drop_last_local_stores(llvm::Function &work_group, llvm::FunctionAnalysisManager &analyses);

} // namespace rvx::compiler
