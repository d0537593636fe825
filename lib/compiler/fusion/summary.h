// What a kernel may read and write, for the driver to plan fusion with.
#pragma once

#include "rvx/compiler/fusion.h"

#include <llvm/IR/Function.h>
#include <llvm/Support/Error.h>

namespace rvx::compiler {

/// A kernel that is larger than this with its calls inlined is never fused.
inline constexpr uint64_t max_analysed_instructions = 100'000;

/// Marks the tables and arrays of built-in functions, which have no debug information, before they are inlined.
void mark_library_variables(llvm::Function &kernel);

/// For a kernel that has been through prepare-summary. It may erase the kernel.
llvm::Expected<fusion::Summary> summarize(llvm::Function &kernel, const KernelInfo &info, const Target &target);

llvm::Error print_summary(llvm::raw_ostream &out, llvm::Function &kernel, const KernelInfo &info, const Target &target);

} // namespace rvx::compiler
