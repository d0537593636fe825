// The built-ins that the kernel library leaves undefined: work-item functions, barriers and collectives.
#pragma once

#include <llvm/ADT/StringRef.h>

namespace llvm {
class CallInst;
class Function;
} // namespace llvm

namespace rvx::compiler {

class WorkItem;
struct Target;

/// OpenCL C's CLK_GLOBAL_MEM_FENCE and CLK_IMAGE_MEM_FENCE.
inline constexpr unsigned global_fence = 2, image_fence = 4;

/// Whether lower_builtin defines the function that has this (mangled) name.
bool is_work_item_builtin(llvm::StringRef symbol);

/// Whether the work-group stage or the code generator defines this function, and not the kernel library.
bool is_group_builtin(llvm::StringRef symbol);

/// Whether it declares one of the `__rvx_` functions among those with a type that is not theirs. Unlike the name of an
/// OpenCL built-in, such a name does not spell the type.
bool is_misdeclared_primitive(const llvm::Function &function);

/// Whether it is a work-item built-in, and depends on which work-items of a sub-group call it together.
bool is_sub_group_function(llvm::StringRef symbol);

/// Replaces a call of such a function with primitives. False if its types are not those of the built-in.
bool lower_builtin(llvm::CallInst &call, WorkItem &item, const Target &target);

} // namespace rvx::compiler
