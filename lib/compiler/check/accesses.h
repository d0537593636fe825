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

/// All accesses but those that can be seen to be to private memory. A copy counts as two.
llvm::SmallVector<MemoryAccess> find_shared_accesses(llvm::Function &function);

void print_shared_accesses(llvm::raw_ostream &out, llvm::Function &function);

/// The pointer from which this one is derived by offsets and casts.
llvm::Value *strip_offsets(llvm::Value *pointer);

/// Whether the pointer is derived from an alloca or a parameter of the item function. Its address space cannot tell,
/// because a kernel that comes from C++ uses space 0 for all memory.
bool is_private(llvm::Value *pointer);

} // namespace rvx::compiler
