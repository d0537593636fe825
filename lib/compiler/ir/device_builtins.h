// What the passes know of a device's built-ins in C: which must stay whole, and which have vector forms.
#pragma once

#include <llvm/IR/Function.h>
#include <llvm/IR/InstrTypes.h>

namespace rvx::compiler {

/// On a function: it is not inlined before the vectoriser has run. So each lane runs all of it before the next starts,
/// its own vector code is not in the vectoriser's way, and a call of it can still become a call of a vector form.
inline constexpr llvm::StringLiteral whole_attribute = "rvx-whole";
/// On a function with vector code of its own: the device's target features, which it needs in scalar kernels too.
inline constexpr llvm::StringLiteral vector_features_attribute = "rvx-vector-features";
/// On the two functions of a DMA engine: their loops wait for the engine, and never for another work-item.
inline constexpr llvm::StringLiteral drives_dma_attribute = "rvx-drives-dma";

/// Notes the forms in the function's body, as uses of them and of itself. Unlike metadata, uses keep them from being
/// dropped, and keep the optimiser from changing their parameters.
void add_vector_forms(llvm::Function &builtin, llvm::ArrayRef<llvm::Function *> forms);
llvm::SmallVector<llvm::Function *> vector_forms_of(const llvm::Function &builtin);
bool has_vector_forms(const llvm::CallBase &call);

/// Lets LLVM inline the whole functions, and drops the notes of vector forms.
void release_device_builtins(llvm::Module &module);

} // namespace rvx::compiler
