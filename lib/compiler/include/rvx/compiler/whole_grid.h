#pragma once

#include "rvx/compiler/types.h"

namespace rvx::compiler {

/// The grid as the application gave it. One whose last groups are smaller runs as several launches, each with one
/// local size and its own offset, so the kernel reads the rest from here. It follows the arguments in the block of
/// every variant without Variant::zero_offset.
struct WholeGrid {
  Size3 offset{}, size{}, local_size{}, groups{};
  Size3 first_group{}; ///< of this launch

  bool operator==(const WholeGrid &) const = default;
};

constexpr uint64_t whole_grid_offset(uint64_t argument_bytes) { return (argument_bytes + 7) / 8 * 8; }

} // namespace rvx::compiler
