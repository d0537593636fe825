#pragma once

#include "rvx/compiler/types.h"

#include <llvm/IR/Instructions.h>
#include <llvm/Support/Error.h>

namespace rvx::compiler {

/// A function of the form that primitives.h describes.
struct ItemFunction {
  llvm::Function *function = nullptr;
  /// What LocalId ranges over. It is the local size, or {all work-items, 1, 1} if a sub-group would span two rows.
  Size3 grid{};
  Size3 chunk{1, 1, 1}; ///< how many work-items one run of the body stands for

  /// Reads `grid` and `chunk` from the function's attributes. Without those, it is one work-item of the local size.
  static ItemFunction of(llvm::Function &function, const Variant &variant);
  /// Writes those attributes.
  void record() const;
};

/// Moves the body of `kernel`, which it erases, into a new item function.
llvm::Expected<ItemFunction> make_item_function(llvm::Function &kernel, const KernelInfo &info, const Target &target,
                                                const Variant &variant);

struct PointerArgument {
  unsigned index = 0;
  bool is_restrict = false;
  bool is_scratch = false;
};

/// The global or constant pointer argument that `value` is the load of.
std::optional<PointerArgument> pointer_argument(const llvm::Value &value);

/// Treats that argument as `restrict` from now on. It does nothing to any other load.
void mark_restrict(llvm::LoadInst &load);

/// Removes the stores to each scratch argument that is never loaded from. False if there are none.
bool drop_unread_stores(llvm::Function &item);

/// Marks the loads of what cannot change during a launch: the arguments themselves, and constant variables.
void mark_invariant_loads(llvm::Function &item);

} // namespace rvx::compiler
