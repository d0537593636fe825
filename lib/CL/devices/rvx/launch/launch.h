// A kernel launch as the application asked for it. LaunchBuilder makes one, and StagedLaunch takes it to the device.
#pragma once

#include "launch/program.h"
#include "memory/buffer.h"
#include "rvx/compiler/whole_grid.h"
#include "rvx/kernel/image.h"
#include "rvx/support/grid.h"

#include <optional>

namespace rvx::fusion {
struct Recipe;
}

namespace rvx::umd {

/// The most that an argument in local memory is aligned to: the size of OpenCL's largest type.
inline constexpr uint64_t max_local_alignment = 128;

/// A kernel argument that names global or local memory.
struct MemoryArgument {
  uint32_t index = 0;
  std::shared_ptr<Buffer> buffer; ///< null for local memory
  size_t offset = 0, size = 0;    ///< of the buffer, sub-buffer, image or whole SVM allocation, within `buffer`
  uint64_t address = 0;           ///< where that starts on the device, or in local memory
  Access access = Access::Write;
  bool is_read_only = false; ///< OpenCL forbids kernels to write to it; only checked kernels are stopped
  bool is_svm_pointer = false;
};

struct Launch {
  const std::string &name() const { return label ? *label : kernel->name; }
  const Device &device() const { return kernel->program.device(); }
  /// What the kernel's calls of get_global_size and its kin answer from.
  compiler::WholeGrid whole_grid() const;
  /// The work-groups that the device runs.
  const Grid &device_grid() const { return padded ? *padded : grid; }
  /// The general variant for this launch: it assumes nothing of the arguments.
  compiler::Variant variant() const;

  Kernel *kernel = nullptr; ///< the command's event keeps it alive
  const LoadedKernel *code = nullptr;
  std::shared_ptr<const std::string> label;
  bool uses_printf = false;
  Grid grid;                                  ///< never empty
  std::optional<compiler::WholeGrid> part_of; ///< only in one of the launches of a non-uniform range
  std::optional<Grid> padded;                 ///< other groups, which cover `grid` and may reach past it
  std::vector<std::byte> arguments;           ///< the block that the kernel reads
  std::vector<MemoryArgument> memory;
  std::vector<std::pair<uint32_t, rvx_image>> images; ///< each with its argument's offset in the block

  // Only in a launch of a merged kernel.
  uint32_t parts = 1; ///< the launches that were merged into it, each with its own time limit
  std::vector<const Launch *> merged_from;
  const fusion::Recipe *recipe = nullptr;
};

/// The compiled copy of a kernel that suits a grid and the driver's settings.
compiler::Variant variant_for(const Grid &grid, const std::optional<compiler::WholeGrid> &part_of = std::nullopt);

/// A range is non-uniform if its local size does not divide its global size. The device runs only equal work-groups,
/// so such a range becomes up to eight launches, each with one local size.
struct RangePart {
  Grid grid;
  compiler::WholeGrid whole;
};

/// `leftover` is the work-items past the full groups in each dimension. The part with the largest groups comes last.
std::vector<RangePart> split_range(const Grid &full_groups, const compiler::Size3 &leftover);

} // namespace rvx::umd
