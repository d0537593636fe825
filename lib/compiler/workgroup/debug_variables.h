// What a debugger can print besides the kernel's own private variables. These do nothing without full debug info.
#pragma once

#include "workgroup/work_item.h"

namespace rvx::compiler {

/// Adds the arrays `global_id`, `local_id` and `group_id`.
void describe_ids(WorkItem &item);

/// Tells where the `local` variable now is.
void describe_local_variable(llvm::IRBuilderBase &builder, const llvm::GlobalVariable &variable, llvm::Value *address);

} // namespace rvx::compiler
