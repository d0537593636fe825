#pragma once

#include <array>
#include <cstdint>

namespace rvx {

/// The work-items of one launch: equal work-groups in up to three dimensions. An unused dimension has a size of 1.
struct Grid {
  uint32_t dimensions = 1;
  std::array<uint64_t, 3> offset{}, local_size{1, 1, 1}, groups{1, 1, 1};

  uint64_t group_count() const { return groups[0] * groups[1] * groups[2]; }
  uint64_t items_per_group() const { return local_size[0] * local_size[1] * local_size[2]; }
  bool empty() const { return groups[0] == 0 || groups[1] == 0 || groups[2] == 0; }
  bool operator==(const Grid &) const = default;
};

} // namespace rvx
