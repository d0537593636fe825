// The kernel library's estimates of 1 / x and 1 / sqrt(x), from lib/kernel/device/math/estimates.h. They are functions
// that give the same bits as RVV's vfrec7 and vfrsqrt7, and stay calls until the vectoriser has seen them.
#pragma once

#include "rvx/compiler/types.h"

#include <llvm/IR/IRBuilder.h>

namespace rvx::compiler {

/// Tells the library to use them if the device has vectors of floats, and to divide otherwise.
void choose_estimates(llvm::Module &module, const Target &target);

bool is_estimate(const llvm::CallInst &call);

/// The instruction that `call` stands for, on a vector of any length.
llvm::Value *create_vector_estimate(llvm::IRBuilderBase &builder, const llvm::CallInst &call, llvm::Value *operand,
                                    unsigned vlen);

/// Has LLVM inline the calls that are left. Around a call, all vector registers would be saved.
void inline_estimates(llvm::Module &module);

} // namespace rvx::compiler
