// Makes the kernel of a fused launch. Its recipe (rvx/fusion/recipe.h) lists the kernels to merge, called parts, and
// each work-item runs them one after the other.
#pragma once

#include "rvx/compiler/fusion.h"

#include <llvm/IR/Module.h>

namespace rvx::compiler {

inline constexpr const char *merged_kernel_symbol = "rvx.merged";

/// Whether the part is a sweep (a kernel that is one counting loop: see sweep.h) that runs in one loop with a
/// neighbour.
bool shares_loop(const fusion::Recipe &recipe, size_t part);

/// Removes what a part says of aliasing. What is known of the launches' actual arguments takes its place.
void forget_aliasing(llvm::Function &kernel);

/// Adds a kernel that has been through prepare-part. If that fails, the context's diagnostics say why.
bool link_part(llvm::Module &merged, std::unique_ptr<llvm::Module> module, llvm::Function &kernel, size_t part);

/// Defines the merged kernel, once all parts are linked.
KernelInfo merge_parts(llvm::Module &merged, const MergeJob &job);

/// The merged kernel's line table has the number of a part before each file's name. This takes them off.
std::vector<uint32_t> take_part_numbers(std::vector<std::string> &files);

} // namespace rvx::compiler
