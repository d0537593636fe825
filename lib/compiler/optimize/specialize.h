#pragma once

#include "rvx/compiler/types.h"

#include <llvm/IR/Function.h>

namespace rvx::compiler {

/// Makes constants of the integers and samplers that the variant has values for, and marks its disjoint buffers.
void assume_arguments(llvm::Function &item, const KernelInfo &info, const Variant &variant);

/// Reads each field of an image's descriptor once, and makes constants of the formats that the variant has.
void bind_images(llvm::Function &item, const KernelInfo &info, const Variant &variant);

} // namespace rvx::compiler
