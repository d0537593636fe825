#include "vectorize/given_chunk.h"

#include "ir/primitives.h"
#include "vectorize/emit/chunk_function.h"
#include "vectorize/parameters.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>

using namespace llvm;

namespace rvx::compiler::lanes {

llvm::Error check_control_flow(Function &function) {
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  ReversePostOrderTraversal<const Function *> forward(&function);
  const auto is_simple_block = [&](const BasicBlock &block) {
    return dominators.isReachableFromEntry(&block) &&
           isa<BranchInst, ReturnInst, UnreachableInst>(block.getTerminator());
  };
  const auto is_simple_loop = [&](const Loop *loop) {
    return loop->isLoopSimplifyForm() && loop->isLCSSAForm(dominators);
  };
  if (!all_of(function, is_simple_block) || containsIrreducibleCFG<const BasicBlock *>(forward, loops) ||
      !all_of(loops.getLoopsInPreorder(), is_simple_loop))
    return createStringError("run simplify-control-flow on '" + function.getName() + "' first");
  return llvm::Error::success();
}

llvm::Error check_analysable(Function &function, const Target &target) {
  if (!Device::of(target, function.getDataLayout()).has_vectors())
    return createStringError("the device has no vector unit");
  return check_control_flow(function);
}

Expected<Chunk> given_chunk(Function &function, const Size3 &local_size, const Target &target, StringRef text) {
  Parameters parameters(text);
  Chunk chunk{local_size};
  for (const auto &[dimension, name] : enumerate(std::array{"x", "y", "z"}))
    chunk.extent[dimension] = parameters.number(name, 1, local_size[dimension]);
  if (llvm::Error error = parameters.check())
    return error;
  if (chunk.items() < min_lanes || chunk.items() > max_lanes)
    return createStringError("a chunk has from %u to %u work-items, given as in <x=16>", min_lanes, max_lanes);
  chunk.lanes = PowerOf2Ceil(chunk.items());
  if (!calls_of(function, {Primitive::SubGroupBarrier, Primitive::Ballot, Primitive::Shuffle}).empty()) {
    if (chunk.dimension() != 0 || (chunk.items() % sub_group_size != 0 && chunk.items() != local_size[0]))
      return createStringError("a chunk of this kernel must be whole sub-groups along x");
    chunk.lanes = std::max(chunk.lanes, sub_group_size);
  }
  if (llvm::Error error = check_analysable(function, target))
    return error;
  return chunk;
}

Expected<bool> rewrite_for_chunk(ChunkRewrite &rewrite, Function &function, const Size3 &local_size,
                                 const Target &target, StringRef parameters) {
  Expected<Chunk> chunk = given_chunk(function, local_size, target, parameters);
  if (!chunk)
    return chunk.takeError();
  return rewrite(function, *chunk, Device::of(target, function.getDataLayout()));
}

Expected<Vectorized> emit_given_chunk(Function &function, const Size3 &local_size, const Target &target,
                                      StringRef parameters) {
  Expected<Chunk> chunk = given_chunk(function, local_size, target, parameters);
  if (!chunk)
    return chunk.takeError();
  const BlockOrder order(function);
  const Shapes shapes(order, *chunk, Device::of(target, function.getDataLayout()));
  return Vectorized{emit_chunk_function(shapes), chunk->extent};
}

} // namespace rvx::compiler::lanes
