// The memory accesses of an item function, for the passes that instrument them.
#pragma once

#include <llvm/IR/Function.h>

namespace rvx::compiler {

struct MemoryAccess {
  llvm::Instruction *instruction;
  llvm::Value *pointer;
  llvm::Value *bytes;
  llvm::Align alignment; ///< what the access requires: that of one element for vloadn, and 1 in a packed struct
  bool writes;
};

/// All but those that are plainly to private memory. A copy is two accesses.
llvm::SmallVector<MemoryAccess> find_shared_accesses(llvm::Function &function);

void print_shared_accesses(llvm::raw_ostream &out, llvm::Function &function);

/// The pointer from which this one is derived by offsets and casts.
llvm::Value *strip_offsets(llvm::Value *pointer);

/// Goes by the pointer's origin, since in a kernel that comes from C++ address space 0 is generic too.
bool is_private(llvm::Value *pointer);

} // namespace rvx::compiler
