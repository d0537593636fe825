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

/// What fusion has learnt of one kernel, for later runs.
struct FusionRecord {
  bool is_promising = false;       ///< it has met other launches often enough for merging them to pay
  std::vector<std::string> merges; ///< the keys of merged kernels that start with it and were wanted, the newest last
};

/// Names a kernel of a program on a device.
std::string kernel_key(const Target &target, const Program &program, std::string_view kernel);
/// Names a merged kernel by the keys of its parts.
std::string merge_key(const std::vector<std::string> &parts, const fusion::Recipe &recipe, const Variant &variant);

/// An empty record if the cache has none, or one that is damaged or of another version. These start no process.
FusionRecord load_fusion_record(std::string_view kernel_key);
void store_fusion_record(std::string_view kernel_key, FusionRecord record);

Outcome<fusion::Summary> summarize_kernel(const Target &target, SummaryJob job);
Outcome<MergedKernel> merge_kernels(const Target &target, MergeJob job);

} // namespace rvx::compiler
