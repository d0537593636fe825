// Legal when: the kernel cannot tell how its work-items are grouped. It then has no barrier, local memory or fence for
// its group, and so OpenCL promises nothing about any two of its work-items that it does not promise about all.
// This device promises more of the application's own groups: each stays on one hart, and they start in order. So those
// are changed only if all that the kernel does is plain accesses. A CSR, assembly or a vendor's built-in could tell one
// hart from another, and an atomic or volatile access could wait for an earlier group.
#include "launch/padding.h"

#include "base/settings.h"
#include "rvx/compiler/local_size.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace rvx::umd {
namespace {

using compiler::Size3;

/// In place of the size that we chose to divide the global size.
Size3 instead_of_ours(Kernel &kernel, const Size3 &local, const Size3 &global) {
  // The application may have asked for this very size, so that each work-item has its hart's state to itself.
  if (local == Size3{1, 1, 1} && global != local && !kernel.analysis()->peek().obstacle.empty())
    return local;
  const Device &device = kernel.program.device();
  const Size3 padded =
      compiler::choose_padded_local_size(global, device.harts, device.max_items_for(kernel.info), device.target);
  if (compiler::is_much_slower(local, padded, global, device.harts, device.target))
    return padded;
  return std::ranges::all_of(local, std::has_single_bit<uint64_t>) || kernel.admits_odd_local_size(local) ? local
                                                                                                          : padded;
}

/// Whether neighbours along x may access memory far apart, as in a transposition. The application's tile then keeps
/// their cache lines few enough to last until its next row needs them.
bool walks_columns(const fusion::Summary &summary, const IntegerAt &integer_at) {
  using Kind = fusion::Term::Kind;
  constexpr double line_bytes = 64;
  // Guesses of each term's magnitude, and of its step from one work-item to the next.
  std::vector<double> sizes, steps;
  for (const fusion::Term &term : summary.terms) {
    const double left = term.kind >= Kind::Truncate ? steps[term.left] : 0;
    const double right = term.kind >= Kind::Add ? steps[term.right] : 0;
    if (term.kind == Kind::Constant || term.kind == Kind::Parameter)
      sizes.push_back(std::abs(int32_t(term.kind == Kind::Constant ? term.value : integer_at(term.value)) + 0.0));
    else
      sizes.push_back(term.kind >= Kind::Truncate && term.kind < Kind::Add ? sizes[term.left] : line_bytes);

    if (term.kind == Kind::LocalId)
      steps.push_back(term.value == 0);
    else if (term.kind == Kind::Multiply)
      steps.push_back(left * sizes[term.right] + right * sizes[term.left]);
    else if (term.kind == Kind::ShiftLeft)
      steps.push_back(left * std::exp2(std::min(sizes[term.right], line_bytes)));
    else
      steps.push_back(term.kind == Kind::Divide ? 0 : std::max(left, right));
  }
  return std::ranges::any_of(summary.accesses,
                             [&](const fusion::Access &access) { return steps[access.offset] >= line_bytes; });
}

/// In place of the size that the application gave, which was most likely meant for a GPU.
Size3 instead_of_given(Kernel &kernel, const Size3 &local, const Size3 &global, const IntegerAt &integer_at) {
  // People read what a group prints as a whole, and nobody asks a GPU for groups of one unless they mean it.
  if (!settings().specialize || !kernel.info.optimize || kernel.info.uses_printf || local == Size3{1, 1, 1})
    return local;
  const Device &device = kernel.program.device();
  const uint64_t max_items = device.max_items_for(kernel.info);
  Size3 better = compiler::regroup(local, global, device.harts, max_items, max_items, device.target);
  if (better == local)
    return local;
  const fusion::Summary &summary = kernel.analysis()->peek();
  if (!summary.obstacle.empty() || summary.synchronizes)
    return local;
  if (better[0] > local[0] && local[1] * local[2] > 1 && walks_columns(summary, integer_at))
    better = compiler::regroup(local, global, device.harts, max_items, local[0], device.target);
  Kernel::Regrouping regrouping{better};
  for (size_t i = 0; i < global.size(); ++i)
    regrouping.padded[i] = global[i] % better[i] != 0;
  return better != local && kernel.admits(regrouping) ? better : local;
}

} // namespace

std::optional<Grid> padded_grid(Kernel &kernel, const Grid &grid, const IntegerAt &integer_at) {
  const compiler::KernelInfo &info = kernel.info;
  // Reports of checks, and the debugger, name the work-items by their place in the groups that OpenCL describes.
  if (info.uses_work_group || settings().check || settings().debug)
    return std::nullopt;
  if (!kernel.program.native().empty()) // a binary has no code for other groups
    return std::nullopt;
  const Device &device = kernel.program.device();
  Size3 global{};
  for (size_t i = 0; i < global.size(); ++i)
    global[i] = grid.groups[i] * grid.local_size[i];
  // PoCL does not say who chose the local size.
  const bool is_ours = info.required_local_size[0] == 0 &&
                       grid.local_size == compiler::choose_local_size(global, device.harts, device.max_items_for(info),
                                                                      info, device.target);
  Grid padded = grid;
  padded.local_size = is_ours ? instead_of_ours(kernel, grid.local_size, global)
                              : instead_of_given(kernel, grid.local_size, global, integer_at);
  if (padded.local_size == grid.local_size)
    return std::nullopt;

  for (size_t i = 0; i < global.size(); ++i) {
    if (grid.offset[i] + global[i] > UINT64_MAX - padded.local_size[i])
      return std::nullopt;
    padded.groups[i] = (global[i] - 1) / padded.local_size[i] + 1;
  }
  return padded;
}

} // namespace rvx::umd
