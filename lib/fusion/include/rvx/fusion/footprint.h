// A summary, worked out for one launch's sizes and scalar arguments.
#pragma once

#include "rvx/fusion/summary.h"
#include "rvx/support/grid.h"

#include <array>
#include <cstddef>
#include <span>

namespace rvx::fusion {

using Wide = __int128_t;

using rvx::Grid;

/// Both ends belong to it.
struct Interval {
  Wide low = 0, high = 0;

  bool empty() const { return low > high; }
};

/// A variable's part in an address: `factor` times any number of `range`.
struct Stride {
  Wide factor = 0;
  Interval range;
};

/// The bytes that one access of a kernel touches, counted from its argument.
struct Pattern {
  /// Per dimension. `global` is group * local size + local, and only stands in for the two where `by_global` is set.
  struct Ids {
    Stride local, group, global;
    bool by_global = false;
  };

  uint32_t argument = 0;
  bool reads = false, writes = false;
  bool is_exact = false; ///< it depends on nothing but ids and counters of bounded loops
  uint64_t bytes = 0;
  Wide base = 0;
  std::array<Ids, 3> ids;
  Stride sweep;                               ///< the iteration, if the kernel is a sweep
  std::vector<Stride> others;                 ///< other loop counters, and values of which only the range is known
  Interval extent;                            ///< from its first byte to its last
  uint64_t alignment = 1, variable_bytes = 0; ///< as in its Access
  const Access *access = nullptr;             ///< in the summary
};

struct Footprint {
  std::vector<Pattern> patterns, own_patterns; ///< for the summary's `accesses` and `own_accesses`
  Wide most_instructions = 0;                  ///< that the whole launch may run
  /// The test of a sweep's loop. Two launches on one grid go round alike if theirs are equal and not empty.
  std::vector<Wide> sweep_test;
  bool goes_round_once = false; ///< it has loops, and none of them goes round a second time
};

/// `arguments` is the launch's argument block. Accesses that cannot happen in this launch are left out.
Footprint evaluate(const Summary &summary, const Grid &grid, std::span<const std::byte> arguments);

/// Between which work-items of two launches on one grid a byte may be shared. Each includes those before it.
/// `Iteration` is one work-item and, in sweeps, the same iteration of their loops.
enum class Scope { None, Iteration, WorkItem, WorkGroup, Any };

/// `distance` is the address of the second pattern's argument less that of the first's.
Scope shared_scope(const Pattern &first, const Pattern &second, Wide distance);

} // namespace rvx::fusion
