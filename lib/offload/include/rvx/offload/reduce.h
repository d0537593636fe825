#pragma once

#include "rvx/offload/box.h"
#include "rvx/offload/partials.h"

#include <algorithm>
#include <climits>

namespace rvx::offload {
namespace detail {

/// How a box is cut among work-groups: each has `span` indices of dimension 0 in each of `rows` rows.
struct Tiling {
  uint64_t span = 0, rows = 0, all_rows = 0;
};

/// The work-items of a group step through its tile side by side, each with a partial value of its own. `Index` is int
/// where the range allows: if the body takes an int, the compiler then knows that the indices are consecutive.
template <typename Index, int Rank, typename Task>
struct Accumulate {
  Box<Rank> box;
  Tiling tiling;
  typename Task::value_type *partials;
  Bits<Task> task;

  void accumulate_row(Point<Rank> &point, typename Task::value_type *value) const {
    const auto lanes = Index(device::local_size(0)), lane = Index(device::local_id(0));
    const int64_t first = box.begin[0] + int64_t(device::group_id(0) * tiling.span);
    const auto last = Index(std::min(first + int64_t(tiling.span), box.end[0]));
    auto base = Index(first);
    const auto visit = [&] {
      point.at[0] = base + lane;
      task.value(point, value);
    };
    if (device::is_small_kernel()) // a copy of the body that runs without a mask
      for (; base + lanes <= last; base += lanes)
        visit();
    for (; base < last; base += lanes)
      if (base + lane < last)
        visit();
  }

  void operator()(char *) const {
    const size_t slot = device::group_id(1) * device::group_count(0) * device::local_size(0) + device::global_id(0);
    Accumulator<Task> partial(task.value, partials + slot * task.value.count());
    Point<Rank> point;
    if constexpr (Rank == 1) {
      accumulate_row(point, partial.get());
    } else {
      const uint64_t first = device::group_id(1) * tiling.rows;
      for (uint64_t row = first; row < std::min(first + tiling.rows, tiling.all_rows); ++row) {
        box.template locate<1>(row, point);
        accumulate_row(point, partial.get());
      }
    }
    partial.store();
  }
};

template <typename Index, int Rank, typename Task>
void reduce_with(const std::string &label, const Box<Rank> &box, const Task &task, typename Task::value_type *result) {
  using Closure = Accumulate<Index, Rank, Task>;
  const uint64_t width = box.extent(0), rows = box.volume(1);
  constexpr size_t few_lanes = 8, many_lanes = 64, points_for_many_lanes = 1024;
  const bool is_short = width < many_lanes || box.volume() < points_for_many_lanes;
  size_t lanes = !is_small<Task> ? 1 : is_short ? few_lanes : many_lanes;
  lanes = std::min(lanes, max_group_items_of(kernel_of<Closure>()));
  // Each work-item adds a partial value to join, so give it enough points to be worth that.
  constexpr uint64_t points_per_item = 8;
  const uint64_t groups = std::min<uint64_t>(balanced_groups(), divide_up(box.volume(), lanes * points_per_item));

  Tiling tiling;
  tiling.all_rows = rows;
  tiling.rows = divide_up(rows, groups);
  Grid grid;
  grid.items[0] = lanes;
  grid.groups[1] = divide_up(rows, tiling.rows);
  tiling.span = round_up(divide_up(width, groups / grid.groups[1]), lanes);
  grid.groups[0] = divide_up(width, tiling.span);

  const size_t number = grid.groups[0] * grid.groups[1] * lanes;
  const Partials<Task> partials(task, number, result);
  offload::launch(label, grid, Closure{box, tiling, partials.data(), task});
  detail::join_partials(label, task, partials, number);
}

} // namespace detail

/// Enqueues `task(point, value)` for each point of the box, and the join of the values, which must be commutative.
/// If `result` is in host memory, it is there when this returns.
template <int Rank, typename Task>
void reduce(const std::string &label, const Box<Rank> &box, const Task &task, typename Task::value_type *result) {
  if (box.volume() == 0)
    detail::join_partials(label, task, detail::Partials<Task>(task, 0, result), 0);
  else if (box.begin[0] >= INT_MIN && box.end[0] <= INT_MAX - int64_t(2 * max_group_items))
    detail::reduce_with<int>(label, box, task, result);
  else
    detail::reduce_with<int64_t>(label, box, task, result);
}

} // namespace rvx::offload
