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

  /// Deals the indices out in turn, so that neighbouring threads touch neighbouring memory.
  template <typename Index, typename Body>
  static void for_each(Index begin, Index end, const Body &body) {
    in_rounds(begin, end, [&](Index index, bool has_index) {
      if (has_index)
        body(index);
    });
  }

  /// The same, but every thread takes part in every round.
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

  /// Gives every thread the join of all values. `join(into, other)` is applied in the order of ranks.
  template <typename T, typename Join>
  void reduce(T &value, const Join &join) const {
    assign(slots<T>()[rank()], value);
    barrier();
    if (rank() == 0)
      for (int other = 1; other < size(); ++other)
        join(value, slots<T>()[other]);
    broadcast(value, 0);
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
