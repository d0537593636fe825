#pragma once

#include <llvm/IR/Function.h>

namespace rvx::compiler {

/// Makes each conversion of a float give a number, even if the float is out of range.
void freeze_conversions(llvm::Function &function);

/// Makes the signed arithmetic that leads to a store wrap, as the stored bits do, unless an address or a test uses it
/// too.
/// The variables must be in registers.
void wrap_stored_values(llvm::Function &function);

} // namespace rvx::compiler
