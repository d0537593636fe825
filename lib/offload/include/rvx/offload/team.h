// A thread's view of its team. A team is a work-group, and its threads are the work-items.
#pragma once

#include "rvx/offload/kernel.h"

namespace rvx::offload {

/// Level 0 is the hart's local memory, and level 1 is global memory.
inline constexpr int scratch_levels = 2;

/// All threads of the team must make the same calls of barrier, broadcast, reduce and scan.
struct Team {
  int league_rank, league_size;
  char *scratch[scratch_levels];
  size_t scratch_bytes[scratch_levels];
  char *exchange; ///< room for a value from each thread, and one more

  static int rank() { return int(device::local_id(0)); }
  static int size() { return int(device::local_size(0)); }
  static void barrier() { device::barrier(); }

  /// Gives the indices to the threads round-robin, so that neighbouring threads touch neighbouring memory.
  template <typename Index, typename Body>
  static void for_each(Index begin, Index end, const Body &body) {
    if (device::is_small_kernel()) // a copy of the body that runs without a mask
      for (; begin < end && end - begin >= decltype(end - begin)(size()); begin += size())
        body(Index(begin + rank()));
    in_rounds(begin, end, [&](Index index, bool has_index) {
      if (has_index)
        body(index);
    });
  }

  /// The same, but every thread calls `body` in every round, so it may hold a barrier. Its second argument says whether
  /// the index is in the range.
  template <typename Index, typename Body>
  static void in_rounds(Index begin, Index end, const Body &body) {
    using Wide = decltype(begin + 0);
    if (begin >= end)
      return;
    for (Wide base = begin;; base += size()) {
      const Wide left = end - base;
      body(Index(base + rank()), Wide(rank()) < left);
      if (left <= Wide(size()))
        return;
    }
  }

  template <typename T>
  void broadcast(T &value, int from) const {
    if (rank() == from)
      assign(slots<T>()[0], value);
    barrier();
    assign(value, slots<T>()[0]);
    barrier();
  }

  /// Gives every thread the join of all values. `join(into, other)` must be commutative.
  template <typename T, typename Join>
  void reduce(T &value, const Join &join) const {
    T *const values = slots<T>();
    assign(values[rank()], value);
    barrier();
    for (int left = size(); left > 1; left -= left / 2) {
      if (rank() < left / 2)
        join(values[rank()], values[rank() + left - left / 2]);
      barrier();
    }
    assign(value, values[0]);
    barrier();
  }

  /// Replaces `value` with `running` joined with the values of lower ranks, and joins all values into `running`,
  /// which must be the same in every thread.
  template <typename T, typename Join>
  void scan(T &value, T &running, const Join &join) const {
    T *const values = slots<T>();
    assign(values[rank()], value);
    barrier();
    if (rank() == 0) {
      for (int other = 0; other < size(); ++other) {
        assign(value, values[other]);
        assign(values[other], running);
        join(running, value);
      }
      assign(values[size()], running);
    }
    barrier();
    assign(value, values[rank()]);
    assign(running, values[size()]);
    barrier();
  }

private:
  template <typename T>
  T *slots() const {
    device::reserve_exchange(sizeof(T));
    return reinterpret_cast<T *>(exchange);
  }

  template <typename T>
  static void assign(T &to, const T &from) {
    __builtin_memcpy(&to, &from, sizeof(T));
  }
};

} // namespace rvx::offload
