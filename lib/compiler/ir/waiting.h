// The loops in which a work-item may wait for another. Lanes in lockstep would never leave one, and sub-groups that
// share a hart must yield to each other in it.
#pragma once

#include <llvm/ADT/SetVector.h>

namespace llvm {
class BasicBlock;
class Function;
class raw_ostream;
} // namespace llvm

namespace rvx::compiler {

/// From the end of one iteration of a loop to the start of the next.
using BackEdge = std::pair<llvm::BasicBlock *, llvm::BasicBlock *>;

/// The back edges of the function's own loops that may wait.
llvm::SmallSetVector<BackEdge, 4> waiting_edges(llvm::Function &function);

/// Whether `function`, or one that it calls, has such a loop or polls in a recursion.
bool may_wait(llvm::Function &function);

void print_waiting(llvm::raw_ostream &out, llvm::Function &function);

} // namespace rvx::compiler
