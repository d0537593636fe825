// The inline assembly in a kernel's code: aborts, reads of CSRs and stack probes.
#pragma once

#include <llvm/IR/Module.h>
#include <llvm/Support/Error.h>

namespace rvx::compiler {

/// Replaces the calls of `__rvx_abort` and `__rvx_read_csr`.
llvm::Error lower_device_calls(llvm::Module &module);

/// Recursion has no bound that could be checked beforehand. If there is any, each function but `entry` touches all the
/// pages of its frame in order, so that an overflow cannot step over the stack's guard page.
void add_stack_probes(llvm::Function &entry);

} // namespace rvx::compiler
