#pragma once

#include "rvx/compiler/types.h"

#include <llvm/IR/Instructions.h>
#include <llvm/Support/Error.h>

namespace rvx::compiler {

/// A function of the form that primitives.h describes.
struct ItemFunction {
  llvm::Function *function = nullptr;
  Size3 grid{};         ///< what LocalId ranges over: the local size, or all of the group along x
  Size3 chunk{1, 1, 1}; ///< the work-items that one pass through the body runs
};

/// Moves the body of `kernel`, which it erases, into a new item function.
llvm::Expected<ItemFunction> make_item_function(llvm::Function &kernel, const KernelInfo &info, const Target &target,
                                                const Variant &variant);

struct PointerArgument {
  unsigned index = 0;
  bool is_restrict = false;
};

/// The global or constant pointer argument that `value` is the load of.
std::optional<PointerArgument> pointer_argument(const llvm::Value &value);

/// Marks the loads of what cannot change during a launch: the arguments and constant memory.
void mark_invariant_loads(llvm::Function &item);

} // namespace rvx::compiler
