#pragma once

#include "rvx/offload/box.h"
#include "rvx/offload/partials.h"

#include <algorithm>

namespace rvx::offload {
namespace detail {

/// A work-item for each part of the range. The first launch finds the parts' totals, and the second starts each part
/// from those before it. Order is kept, so the join need not be commutative.
template <typename Task>
struct Scan {
  using Value = typename Task::value_type;

  Box<1> range;
  uint64_t span, parts;
  bool is_final;
  Value *partials; ///< the parts' totals, then their running values
  Value *total;
  Bits<Task> task;

  void operator()(char *) const {
    const size_t part = device::group_id(0), count = task.value.count();
    const int64_t first = range.begin[0] + int64_t(part * span);
    const int64_t last = std::min(first + int64_t(span), range.end[0]);
    Value *home = !is_final ? partials + part * count : part + 1 == parts ? total : partials + (parts + part) * count;
    Accumulator<Task> running(task.value, home);
    if (is_final) {
      for (size_t earlier = 0; earlier < part; ++earlier)
        task.value.join(running.get(), partials + earlier * count);
      for (int64_t index = first; index < last; ++index)
        task.value(index, running.get(), true);
    } else {
      for (int64_t index = first; index < last; ++index)
        task.value(index, running.get(), false);
    }
    running.store();
  }
};

} // namespace detail

/// Enqueues `task(index, value, is_final)`. For each index it is called at most once without `is_final`, to learn what
/// the index adds, and then once with `is_final` and the join of all earlier indices in `value`. `total` may be null;
/// if it is in host memory, it is there when this returns.
template <typename Task>
void scan(const std::string &label, const Box<1> &range, const Task &task, typename Task::value_type *total) {
  constexpr uint64_t shortest_part = 256;
  const uint64_t length = range.extent(0);
  const uint64_t span = std::max(detail::divide_up(length, detail::balanced_groups()), shortest_part);
  const uint64_t parts = std::max<uint64_t>(detail::divide_up(length, span), 1);
  const detail::Partials<Task> partials(task, 2 * parts, total);
  detail::Scan<Task> closure{range, span, parts, false, partials.data(), partials.device_result(), task};
  Grid grid;
  if (parts > 1) {
    grid.groups[0] = parts - 1;
    offload::launch(label + " (totals)", grid, closure);
  }
  grid.groups[0] = parts;
  closure.is_final = true;
  offload::launch(label, grid, closure);
  partials.deliver();
}

} // namespace rvx::offload
