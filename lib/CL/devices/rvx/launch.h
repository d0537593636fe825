// A kernel launch, from the application's arguments to what the KMD takes.
#pragma once

#include "buffer.h"
#include "launch_turn.h"
#include "program.h"
#include "rvx/compiler/whole_grid.h"
#include "rvx/kernel/image.h"

#include <optional>

namespace rvx::fusion {
struct Recipe;
}

namespace rvx::umd {

class Verification;

struct Grid {
  Grid() = default;
  Grid(uint32_t dimensions, const size_t *offset, const size_t *local_size, const size_t *num_groups);

  bool empty() const { return groups[0] == 0 || groups[1] == 0 || groups[2] == 0; }
  /// The compiled copy of a kernel that suits this grid and the driver's options.
  compiler::Variant variant() const;
  compiler::WholeGrid whole() const;
  bool operator==(const Grid &) const = default;

  uint32_t dimensions = 1;
  compiler::Size3 offset{}, local_size{}, groups{};
  /// Only in a part of a grid whose last groups are smaller.
  std::optional<compiler::WholeGrid> part_of;
};

inline bool has_smaller_groups(const _cl_command_run &run) {
  return run.leftover_items[0] || run.leftover_items[1] || run.leftover_items[2];
}

/// Such a grid as up to eight with one local size each, the largest last.
std::vector<Grid> uniform_parts(const _cl_command_run &run);

/// A kernel argument that names global or local memory.
struct MemoryArgument {
  uint32_t index = 0;
  std::shared_ptr<Buffer> buffer; ///< null for local memory
  size_t offset = 0, size = 0;    ///< of the buffer, sub-buffer, image or whole SVM allocation, within `buffer`
  uint64_t address = 0;           ///< where that starts on the device, or in local memory
  Access access = Access::Write;
  bool is_read_only = false; ///< OpenCL forbids kernels to write to it, which only checked kernels heed
};

struct Launch {
  /// Takes a copy of all that the node refers to, but for the kernel.
  static ClResult<std::unique_ptr<Launch>> create(Context &context, size_t device_index, const _cl_command_node &node,
                                                  const Grid *part = nullptr);

  const std::string &name() const { return label ? *label : kernel->name; }

  /// An empty launch never joins the ring, and one that prints would only wait for the device's printf buffer.
  bool may_follow_unfinished() const { return code && !uses_printf; }

  /// Just before the launch starts: brings its buffers to the device, and sets up its scratch memory.
  ClResult<> stage(Context &context, size_t device_index);
  /// The part of staging that completes the argument block, in `space`.
  ClResult<> stage_arguments(const Context &context);
  rvxLaunchConfig config();
  /// Once it has ended, well or not: prints what it printed, and returns its scratch memory.
  void unstage(const Context &context);

  Kernel *kernel = nullptr;
  const LoadedKernel *code = nullptr; ///< null if the grid is empty
  std::shared_ptr<const std::string> label;
  bool uses_printf = false;
  uint32_t parts = 1; ///< the launches that were merged into it, each with its own time limit
  Grid grid;
  std::vector<std::byte> arguments; ///< the block that the kernel reads
  std::vector<MemoryArgument> memory;
  std::vector<std::pair<uint32_t, rvx_image>> images; ///< each with its argument's offset in the block

  // Only in a launch of a merged kernel.
  std::vector<const Launch *> merged_from;
  const fusion::Recipe *recipe = nullptr;

  LaunchTurn turn; ///< only if it needs the device to itself
  AddressSpace *space = nullptr;
  Allocation printf_buffer, tables;
  std::vector<rvxHartTime> hart_times;        ///< only for a profile
  std::shared_ptr<Verification> verification; ///< only under RVX_VERIFY
};

/// Checks a launch against the device's limits and returns its code, compiled and loaded.
ClResult<const LoadedKernel *> code_for_launch(Kernel &kernel, const pocl_argument *arguments, const Grid &grid);

} // namespace rvx::umd
