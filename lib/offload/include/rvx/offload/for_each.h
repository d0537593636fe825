#pragma once

#include "rvx/offload/box.h"
#include "rvx/offload/kernel.h"

namespace rvx::offload {
namespace detail {

/// A work-item for each point. Unless `Shifted`, an index is the global id itself, which the compiler knows to fit an
/// int in most launches: so accesses stay contiguous for it whatever integer type the body takes.
template <int Rank, typename Body, bool Shifted>
struct ForEach {
  Box<Rank> box;
  Bits<Body> body;

  int64_t index(int dimension) const {
    return int64_t(device::global_id(dimension)) + (Shifted ? box.begin[dimension] : 0);
  }

  void operator()(char *) const {
    Point<Rank> point;
    point.at[0] = index(0);
    if (point.at[0] >= box.end[0])
      return;
    if constexpr (Rank > 1) {
      point.at[1] = index(1);
      if (point.at[1] >= box.end[1])
        return;
    }
    if constexpr (Rank == 3)
      point.at[2] = index(2);
    if constexpr (Rank > 3)
      box.template locate<2>(device::global_id(2), point);
    body.value(point);
  }
};

/// Sizes are powers of four, since each is compiled apart.
inline size_t covering_size(uint64_t extent, size_t limit) {
  size_t size = 1;
  while (size < extent && size * 4 <= limit)
    size *= 4;
  return size;
}

template <int Rank>
Grid cover(const Box<Rank> &box, const Kernel &kernel, bool shifted) {
  size_t items = 16;
  while (items * 4 * balanced_groups() <= box.volume() && items < max_group_items)
    items *= 4;
  while (items > max_group_items_of(kernel))
    items /= 4;

  Grid grid;
  if constexpr (Rank == 1) {
    grid.items[0] = items ? items : 1;
  } else {
    constexpr size_t longest_row = 256;
    grid.items[0] = covering_size(box.extent(0), items < longest_row ? items : longest_row);
    grid.items[1] = covering_size(box.extent(1), items / grid.items[0]);
    grid.groups[1] = divide_up(box.extent(1), grid.items[1]);
    grid.groups[2] = box.volume(2);
  }
  grid.groups[0] = divide_up(box.extent(0), grid.items[0]);
  for (int dimension = 0; !shifted && dimension < (Rank > 3 ? 2 : Rank); ++dimension)
    grid.offset[dimension] = size_t(box.begin[dimension]);
  return grid;
}

template <bool Shifted, int Rank, typename Body>
void launch_for_each(const std::string &label, const Box<Rank> &box, const Body &body) {
  using Closure = ForEach<Rank, Body, Shifted>;
  offload::launch(label, cover(box, kernel_of<Closure>(), Shifted), Closure{box, body});
}

} // namespace detail

/// Enqueues `body(point)` for each point of the box. Without `Signed`, no index may be negative.
template <bool Signed = true, int Rank, typename Body>
void for_each(const std::string &label, const Box<Rank> &box, const Body &body) {
  if (box.volume() == 0)
    return;
  if constexpr (Signed)
    for (const int64_t begin : box.begin)
      if (begin < 0)
        return detail::launch_for_each<true>(label, box, body);
  detail::launch_for_each<false>(label, box, body);
}

} // namespace rvx::offload
