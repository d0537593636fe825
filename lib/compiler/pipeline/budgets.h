// Some of LLVM's passes take time that grows faster than the code. They are left out where it is past a budget.
#pragma once

#include <llvm/ADT/Any.h>
#include <llvm/ADT/StringRef.h>

namespace rvx::compiler {

/// For a remark, what is lost because `pass` may not run on `unit`; empty if it may. `pass` is the name of its class.
/// Only the IR decides, and no clock, so a kernel gets the same code on every machine.
llvm::StringRef past_budget(llvm::StringRef pass, const llvm::Any &unit);

} // namespace rvx::compiler
