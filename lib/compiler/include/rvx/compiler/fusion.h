// The compiler's part in kernel fusion. Like those of compiler.h, these are cached and may be called from any thread.
#pragma once

#include "rvx/compiler/compiler.h"
#include "rvx/fusion/recipe.h"
#include "rvx/fusion/summary.h"

namespace rvx::compiler {

struct KernelSource {
  std::string bitcode; ///< of its executable program
  KernelInfo info;
};

struct SummaryJob {
  KernelSource kernel;
};

struct MergeJob {
  std::vector<KernelSource> kernels; ///< one for each part of the recipe
  fusion::Recipe recipe;
  Variant variant;
};

struct MergedKernel {
  KernelInfo info; ///< its arguments are the recipe's parameters
  KernelCode code;
  std::vector<uint32_t> part_of_file; ///< for each of `code.files`: each part has entries of its own
};

Outcome<fusion::Summary> summarize_kernel(const Target &target, SummaryJob job);
Outcome<MergedKernel> merge_kernels(const Target &target, MergeJob job);

} // namespace rvx::compiler
