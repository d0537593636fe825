#pragma once

#include "rvx/offload/box.h"
#include "rvx/offload/partials.h"

#include <algorithm>

namespace rvx::offload {
namespace detail {

/// The range is cut into parts, and each work-item runs through one. Order is kept, so the join need not be
/// commutative. The first launch finds the parts' totals. The last starts each part from the join of those before it.
template <typename Task, bool IsFinal>
struct ScanParts {
  Box<1> range;
  int64_t span;
  typename Task::value_type *partials; ///< one for each part
  Bits<Task> task;

  void operator()(char *) const {
    const size_t part = device::global_id(0), count = task.value.count();
    typename Task::value_type *const own = partials + part * count;
    Accumulator<Task> running(task.value, own, !IsFinal);
    if constexpr (IsFinal && is_small<Task>)
      __builtin_memcpy(running.get(), own, sizeof *own);
    const int64_t first = range.begin[0] + int64_t(part) * span;
    for (int64_t step = 0; step < span; ++step)
      if (first + step < range.end[0])
        task.value(first + step, running.get(), IsFinal);
    running.store();
  }
};

/// One work-item replaces each part's total with the join of those before it.
template <typename Task>
struct ScanTotals {
  size_t parts;
  typename Task::value_type *partials; ///< with room for two more values
  Bits<Task> task;

  void operator()(char *) const {
    const size_t count = task.value.count(), bytes = count * sizeof *partials;
    Accumulator<Task> running(task.value, partials + parts * count), next(task.value, partials + (parts + 1) * count);
    for (size_t part = 0; part < parts; ++part) {
      __builtin_memcpy(next.get(), partials + part * count, bytes);
      __builtin_memcpy(partials + part * count, running.get(), bytes);
      task.value.join(running.get(), next.get());
    }
  }
};

} // namespace detail

/// Enqueues `task(index, value, is_final)`. For each index it is called at most once without `is_final`, to learn what
/// the index adds, and then once with `is_final` and the join of all earlier indices in `value`. `total` may be null;
/// if it is in host memory, it is there when this returns.
template <typename Task>
void scan(const std::string &label, const Box<1> &range, const Task &task, typename Task::value_type *total) {
  using namespace detail;
  constexpr uint64_t shortest_part = 16, many_lanes = 32, length_for_lanes = 2048;
  const uint64_t length = range.extent(0);
  Grid grid;
  if (is_small<Task> && length >= length_for_lanes)
    grid.items[0] = std::min<uint64_t>(many_lanes, device_info().max_group_items);
  // An odd multiple of the shortest part keeps the lanes' addresses out of each other's cache sets.
  const uint64_t span = (divide_up(length, device_info().harts * grid.items[0] * shortest_part) | 1) * shortest_part;
  grid.groups[0] = std::max<uint64_t>(divide_up(length, span * grid.items[0]), 1);
  const uint64_t parts = grid.groups[0] * grid.items[0];

  const Partials<Task> partials(task, parts + 2, nullptr);
  offload::launch(label + " (totals)", grid, ScanParts<Task, false>{range, int64_t(span), partials.data(), task});
  offload::launch(label + " (join)", Grid{}, ScanTotals<Task>{parts, partials.data(), task});
  offload::launch(label, grid, ScanParts<Task, true>{range, int64_t(span), partials.data(), task});
  if (total)
    offload::copy(total, partials.data() + (parts - 1) * task.count(), task.count() * sizeof *total);
}

} // namespace rvx::offload
