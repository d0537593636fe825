#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/CFG.h>

namespace rvx::compiler {

using BlockSet = llvm::SetVector<llvm::BasicBlock *>;

/// `start` and the blocks that follow it. A block that `is_end` accepts is included, but the search does not go on from
/// it.
BlockSet blocks_after(llvm::ArrayRef<llvm::BasicBlock *> start, llvm::function_ref<bool(llvm::BasicBlock *)> is_end);

/// The same, against the flow of control.
BlockSet blocks_before(llvm::ArrayRef<llvm::BasicBlock *> start, llvm::function_ref<bool(llvm::BasicBlock *)> is_end);

} // namespace rvx::compiler
