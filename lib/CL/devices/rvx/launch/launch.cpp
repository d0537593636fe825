#include "launch/launch.h"

#include "base/settings.h"

namespace rvx::umd {
namespace {

constexpr size_t dimensions = 3;

compiler::WholeGrid as_whole(const Grid &grid) {
  compiler::WholeGrid whole{.offset = grid.offset, .local_size = grid.local_size, .groups = grid.groups};
  for (size_t i = 0; i < dimensions; ++i)
    whole.size[i] = grid.groups[i] * grid.local_size[i];
  return whole;
}

} // namespace

compiler::WholeGrid Launch::whole_grid() const {
  if (part_of)
    return *part_of;
  compiler::WholeGrid whole = as_whole(device_grid());
  whole.size = as_whole(grid).size;
  return whole;
}

compiler::Variant Launch::variant() const {
  compiler::Variant variant = variant_for(device_grid(), part_of);
  for (size_t i = 0; padded && i < dimensions; ++i)
    variant.padded[i] = padded->groups[i] * padded->local_size[i] != grid.groups[i] * grid.local_size[i];
  return variant;
}

compiler::Variant variant_for(const Grid &grid, const std::optional<compiler::WholeGrid> &part_of) {
  const Settings &wanted = settings();
  compiler::Variant variant{.local_size = grid.local_size,
                            .zero_offset = grid.offset == compiler::Size3{} && !part_of,
                            .vectorize = wanted.vectorize,
                            .check = wanted.check,
                            .debug = wanted.debug};
  const compiler::WholeGrid whole = part_of ? *part_of : as_whole(grid);
  for (size_t i = 0; i < dimensions; ++i)
    variant.small_grid &= whole.offset[i] + whole.size[i] <= INT32_MAX;
  return variant;
}

std::vector<RangePart> split_range(const Grid &full_groups, const compiler::Size3 &leftover) {
  compiler::WholeGrid whole = as_whole(full_groups);
  for (size_t i = 0; i < dimensions; ++i) {
    whole.size[i] += leftover[i];
    whole.groups[i] += leftover[i] != 0;
  }
  std::vector<RangePart> parts;
  // Bit i of the mask says that the part has the smaller, last group of dimension i, and not its full groups.
  for (unsigned mask = 1U << dimensions; mask-- > 0;) {
    RangePart part{full_groups, whole};
    for (size_t i = 0; i < dimensions; ++i)
      if (mask >> i & 1) {
        part.whole.first_group[i] = full_groups.groups[i];
        part.grid.offset[i] += full_groups.groups[i] * full_groups.local_size[i];
        part.grid.local_size[i] = leftover[i];
        part.grid.groups[i] = leftover[i] != 0;
      }
    if (!part.grid.empty())
      parts.push_back(part);
  }
  return parts;
}

} // namespace rvx::umd
