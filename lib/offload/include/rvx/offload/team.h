// A thread's view of its team. A team is a work-group. Its work-items are the team's threads or, for a team of one
// thread, may be that thread's vector lanes.
#pragma once

#include "rvx/offload/kernel.h"

namespace rvx::offload {

/// Level 0 is the hart's local memory, and level 1 is global memory.
inline constexpr int scratch_levels = 2;

/// Who shares a piece of work: the team's threads, one thread's vector lanes, or all of them.
enum class Level { Threads, Lanes, Both };

/// All who share must make the same calls of barrier, broadcast, reduce and scan.
template <Level Sharers>
struct Sharing {
  char *exchange; ///< room for a value from each work-item, and one more

  /// False if the work-items are of the other level, so that the caller has the work to itself.
  static bool is_shared() { return Sharers == Level::Both || (Sharers == Level::Lanes) == device::items_are_lanes(); }

  static int rank() { return is_shared() ? int(device::local_id(0)) : 0; }
  static int size() { return is_shared() ? int(device::local_size(0)) : 1; }
  static void barrier() { device::barrier(); }

  /// Gives out the indices round-robin, so that neighbouring work-items touch neighbouring memory.
  template <typename Index, typename Body>
  static void for_each(Index begin, Index end, const Body &body) {
    if (Sharers == Level::Lanes && !is_shared()) {
      for (; begin < end; ++begin)
        body(begin);
      return;
    }
    if (device::is_small_kernel()) // a copy of the body that runs without a mask
      for (; begin < end && end - begin >= decltype(end - begin)(size()); begin += size())
        body(Index(begin + rank()));
    in_rounds(begin, end, [&](Index index, bool has_index) {
      if (has_index)
        body(index);
    });
  }

  /// The same, but everyone calls `body` in every round, so it may hold a barrier. Its second argument says whether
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

  /// Joins all values in the exchange. `join(into, other)` must be commutative.
  template <typename T, typename Join>
  void gather(const T &value, const Join &join) const {
    if (!is_shared())
      return;
    T *const values = slots<T>();
    assign(values[rank()], value);
    barrier();
    for (int left = size(); left > 1; left -= left / 2) {
      if (rank() < left / 2)
        join(values[rank()], values[rank() + left - left / 2]);
      barrier();
    }
  }

  /// Reads the result of `gather`. It is a step of its own so that it can stand after the end of a vector range.
  template <typename T>
  void take_joined(T &value) const {
    if (!is_shared())
      return;
    assign(value, slots<T>()[0]);
    barrier();
  }

  /// Gives everyone the join of all values.
  template <typename T, typename Join>
  void reduce(T &value, const Join &join) const {
    gather(value, join);
    take_joined(value);
  }

  /// Replaces `value` with `running` joined with the values of lower ranks, and joins all values into `running`,
  /// which must be the same for everyone.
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

  /// Reads `running` as the last `scan` left it.
  template <typename T>
  void take_running(T &running) const {
    assign(running, slots<T>()[size()]);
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

struct Team : Sharing<Level::Threads> {
  int league_rank, league_size;
  char *scratch[scratch_levels];
  size_t scratch_bytes[scratch_levels];
};

} // namespace rvx::offload
