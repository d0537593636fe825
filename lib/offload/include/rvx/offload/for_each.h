#pragma once

#include "rvx/offload/box.h"
#include "rvx/offload/kernel.h"

namespace rvx::offload {
namespace detail {

/// How a launch's work-items map to a box. With Exact and Padded, an index is the global id itself. In most launches
/// the compiler knows that this fits an int, so it can use unit-stride accesses whatever integer type the body takes.
enum class Fit {
  Exact,   ///< whole groups fill the box
  Padded,  ///< groups at its far edges stick out
  Shifted, ///< as Padded, and ids count from the box's corner, which may be negative
};

/// A work-item for each point.
template <int Rank, typename Body, Fit Mapping>
struct ForEach {
  Box<Rank> box;
  Bits<Body> body;

  int64_t index(int dimension) const {
    return int64_t(device::global_id(dimension)) + (Mapping == Fit::Shifted ? box.begin[dimension] : 0);
  }

  void operator()(char *) const {
    Point<Rank> point;
    if constexpr (Rank > 1) {
      point.at[1] = index(1);
      if (Mapping != Fit::Exact && point.at[1] >= box.end[1])
        return;
    }
    point.at[0] = index(0);
    if (Mapping != Fit::Exact && point.at[0] >= box.end[0])
      return;
    if constexpr (Rank == 3)
      point.at[2] = index(2);
    if constexpr (Rank > 3)
      box.template locate<2>(device::global_id(2), point);
    body.value(point);
  }
};

/// A group's size in one dimension. The kernel is compiled again for each size, so we choose among few: a power of
/// four, or, if that saves a partly filled group, half of it or its decimal neighbour (250 for 256, 1000 for 1024).
inline size_t group_extent(uint64_t extent, size_t limit) {
  size_t size = 1;
  while (size < extent && size * 4 <= limit)
    size *= 4;
  constexpr size_t smallest_adjusted = 256;
  if (size >= smallest_adjusted)
    for (const size_t divisor : {size, size / 2, size * 125 / 128})
      if (extent % divisor == 0)
        return divisor;
  return size;
}

/// A grid with at least one work-item for each point, in the largest groups that still keep every hart busy.
template <int Rank>
Grid cover(const Box<Rank> &box) {
  constexpr size_t smallest_group = 16;
  size_t items = smallest_group;
  while (items * 4 * balanced_groups() <= box.volume() && items < max_group_items)
    items *= 4;
  if (items > device_info().max_group_items)
    items = device_info().max_group_items;

  Grid grid;
  if constexpr (Rank == 1) {
    grid.items[0] = group_extent(box.extent(0) < items ? items : box.extent(0), items);
  } else {
    constexpr size_t longest_row = 256;
    grid.items[0] = group_extent(box.extent(0), items < longest_row ? items : longest_row);
    grid.items[1] = group_extent(box.extent(1), items / grid.items[0]);
    grid.groups[1] = divide_up(box.extent(1), grid.items[1]);
    grid.groups[2] = box.volume(2);
  }
  grid.groups[0] = divide_up(box.extent(0), grid.items[0]);
  return grid;
}

template <Fit Mapping, int Rank, typename Body>
void launch_for_each(const std::string &label, Grid grid, const Box<Rank> &box, const Body &body) {
  for (int dimension = 0; Mapping != Fit::Shifted && dimension < (Rank > 3 ? 2 : Rank); ++dimension)
    grid.offset[dimension] = size_t(box.begin[dimension]);
  offload::launch(label, grid, ForEach<Rank, Body, Mapping>{box, body});
}

} // namespace detail

/// Enqueues `body(point)` for each point of the box. Without `Signed`, no index may be negative.
template <bool Signed = true, int Rank, typename Body>
void for_each(const std::string &label, const Box<Rank> &box, const Body &body) {
  using detail::Fit;
  if (box.volume() == 0)
    return;
  const Grid grid = detail::cover(box);
  if constexpr (Signed)
    for (const int64_t begin : box.begin)
      if (begin < 0)
        return detail::launch_for_each<Fit::Shifted>(label, grid, box, body);
  if (grid.groups[0] * grid.items[0] * grid.groups[1] * grid.items[1] * grid.groups[2] == box.volume())
    detail::launch_for_each<Fit::Exact>(label, grid, box, body);
  else
    detail::launch_for_each<Fit::Padded>(label, grid, box, body);
}

} // namespace rvx::offload
