#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/CFG.h>

namespace rvx::compiler {

using BlockSet = llvm::SetVector<llvm::BasicBlock *>;

/// `start` and the blocks that follow it. The walk includes a block for which `is_end` holds, and stops there.
inline BlockSet blocks_after(llvm::ArrayRef<llvm::BasicBlock *> start,
                             llvm::function_ref<bool(llvm::BasicBlock *)> is_end) {
  BlockSet blocks(start.begin(), start.end());
  for (size_t next = 0; next < blocks.size(); ++next)
    if (llvm::BasicBlock *block = blocks[next]; !is_end(block))
      blocks.insert(llvm::succ_begin(block), llvm::succ_end(block));
  return blocks;
}

/// The same, against the flow of control.
inline BlockSet blocks_before(llvm::ArrayRef<llvm::BasicBlock *> start,
                              llvm::function_ref<bool(llvm::BasicBlock *)> is_end) {
  BlockSet blocks(start.begin(), start.end());
  for (size_t next = 0; next < blocks.size(); ++next)
    if (llvm::BasicBlock *block = blocks[next]; !is_end(block))
      blocks.insert(llvm::pred_begin(block), llvm::pred_end(block));
  return blocks;
}

} // namespace rvx::compiler
