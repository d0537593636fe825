#pragma once

#include "rvx/compiler/types.h"

namespace rvx::compiler {

/// The grid as the application gave it. If the local size does not divide the global size, the grid runs as several
/// launches, one for each shape of group. Functions such as get_global_size must still answer for the whole grid, so
/// they read this. It follows the arguments in the argument block of every variant without Variant::zero_offset, and
/// of every padded one.
struct WholeGrid {
  Size3 offset{}, size{}, local_size{}, groups{};
  Size3 first_group{}; ///< of this launch

  bool operator==(const WholeGrid &) const = default;
};

constexpr uint64_t whole_grid_offset(uint64_t argument_bytes) {
  return (argument_bytes + alignof(WholeGrid) - 1) / alignof(WholeGrid) * alignof(WholeGrid);
}

} // namespace rvx::compiler
