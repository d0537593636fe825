#include "launch/padding.h"

#include "base/settings.h"
#include "rvx/compiler/local_size.h"

#include <algorithm>
#include <bit>

namespace rvx::umd {

std::optional<Grid> padded_grid(Kernel &kernel, const Grid &grid) {
  const compiler::KernelInfo &info = kernel.info;
  // Reports of checks, and the debugger, name the work-items by their place in the groups that OpenCL describes.
  if (info.uses_work_group || info.required_local_size[0] != 0 || settings().check || settings().debug)
    return std::nullopt;
  if (!kernel.program.native().empty()) // a binary has no code for padded grids
    return std::nullopt;
  const Device &device = kernel.program.device();
  compiler::Size3 global{};
  for (size_t i = 0; i < global.size(); ++i)
    global[i] = grid.groups[i] * grid.local_size[i];
  const uint64_t max_items = device.max_items_for(info);
  Grid padded = grid;
  padded.local_size = compiler::choose_padded_local_size(global, device.harts, max_items, device.target);
  const bool is_slow =
      compiler::is_much_slower(grid.local_size, padded.local_size, global, device.harts, device.target);
  if (!is_slow && std::ranges::all_of(grid.local_size, std::has_single_bit<uint64_t>))
    return std::nullopt;
  // PoCL does not say who chose the local size. One that the application gave is kept, unless it is just ours.
  if (grid.local_size != compiler::choose_local_size(global, device.harts, max_items, info, device.target) ||
      (!is_slow && kernel.admits_odd_local_size(grid.local_size)))
    return std::nullopt;

  for (size_t i = 0; i < global.size(); ++i) {
    if (grid.offset[i] + global[i] > UINT64_MAX - padded.local_size[i])
      return std::nullopt;
    padded.groups[i] = (global[i] - 1) / padded.local_size[i] + 1;
  }
  return padded;
}

} // namespace rvx::umd
