#pragma once

#include "ir/reach.h"

namespace rvx::compiler {

/// The most instructions that a kernel may grow to through inlining.
inline constexpr uint64_t max_inlined_instructions = 2'000'000;

/// Fails if inlining these functions would take `kernel` past that limit. It changes nothing.
llvm::Error refuse_excessive_inlining(llvm::Function &kernel, const FunctionSet &to_inline);

/// Inlines into `kernel` all that reaches a work-item built-in or a `local` variable, since those have a meaning only
/// there, and the built-ins that take a pointer, so that their faults have a line of the user's source.
llvm::Error inline_required(llvm::Function &kernel);

/// What the kernel library marks `noinline`: rare and long paths, which would only swell the kernel.
enum class SlowPaths { Keep, Inline };

/// Inlines into `kernel` all calls but the recursive ones and those of a device's whole built-ins, if the result has at
/// most `limit` instructions.
void inline_all(llvm::Function &kernel, uint64_t limit, SlowPaths slow_paths = SlowPaths::Keep);

/// Inlines into `kernel` the functions that are `wanted` and not recursive.
void inline_where(llvm::Function &kernel, llvm::function_ref<bool(llvm::Function &)> wanted,
                  uint64_t limit = max_inlined_instructions);

} // namespace rvx::compiler
