#include "ir/flow.h"

using namespace llvm;

namespace rvx::compiler {

BlockSet blocks_after(ArrayRef<BasicBlock *> start, function_ref<bool(BasicBlock *)> is_end) {
  BlockSet blocks(start.begin(), start.end());
  for (size_t next = 0; next < blocks.size(); ++next)
    if (BasicBlock *block = blocks[next]; !is_end(block))
      blocks.insert(succ_begin(block), succ_end(block));
  return blocks;
}

BlockSet blocks_before(ArrayRef<BasicBlock *> start, function_ref<bool(BasicBlock *)> is_end) {
  BlockSet blocks(start.begin(), start.end());
  for (size_t next = 0; next < blocks.size(); ++next)
    if (BasicBlock *block = blocks[next]; !is_end(block))
      blocks.insert(pred_begin(block), pred_end(block));
  return blocks;
}

} // namespace rvx::compiler
