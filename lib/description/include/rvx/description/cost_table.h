// What each class of instructions costs on one device. The cycle counter and the compiler both read this table.
// It is plain data without pointers, so it can be copied to another process, and reading it needs only this header.
#pragma once

#include "rvx/description/timing.h"

#include <algorithm>
#include <array>
#include <bit>

namespace rvx::description {

inline constexpr unsigned most_pipes = 32;

/// The instruction keeps one of these pipes busy.
struct PipeUse {
  uint32_t pipes = 0; ///< a bit for each
  uint32_t cycles = 0;
};

struct Cost {
  uint32_t latency = 0;          ///< cycles from its issue until an instruction that needs its result can issue
  uint32_t micro_ops = 0;        ///< how much of the issue width it takes
  std::array<PipeUse, 3> uses{}; ///< the busiest first; those without pipes come last

  uint32_t occupancy() const { return uses[0].cycles; }

  /// What each of many independent instructions costs, if the issue width is no limit.
  double reciprocal_throughput() const {
    return uses[0].pipes == 0 ? 0 : static_cast<double>(uses[0].cycles) / std::popcount(uses[0].pipes);
  }

  /// Changes the occupancy, and that of the other pipes in proportion.
  void set_occupancy(uint32_t cycles) {
    const uint64_t old = std::max(occupancy(), 1U);
    for (PipeUse &use : uses)
      if (use.pipes != 0)
        use.cycles = &use == uses.data() ? cycles : std::max<uint64_t>(use.cycles * uint64_t{cycles} / old, 1);
  }
};

/// The elements that a vector instruction works on. One that widens or narrows goes by its narrow side, an extension
/// by its result, a load or store by its data, and a segment access by one field.
struct VectorShape {
  int log2_element_bytes = 2; ///< 0 to 3
  int log2_lmul = 0;          ///< -3 to 3
};

inline constexpr int element_sizes = 4, least_log2_lmul = -3, most_log2_lmul = 3;
inline constexpr int lmuls = most_log2_lmul - least_log2_lmul + 1;

struct CostTable {
  uint32_t vlen = 0, datapath_bits = 0;
  uint32_t issue_width = 0, window = 0, mispredict_penalty = 0; ///< as in Timing
  uint32_t vector_pipes = 0, vector_access_pipes = 0;           ///< those that no scalar instruction uses
  bool time_follows_vl = false; ///< a short vector costs what the smallest group that holds it does
  /// Under a mask, arithmetic needs a cycle for each pass over the datapath, and a load or store one more than without.
  bool masks_cost_time = false;
  Cost costs[instruction_classes][element_sizes][lmuls]{}; ///< a scalar class has the same cost for every shape

  const Cost &at(InstructionClass kind, VectorShape shape = {}) const {
    return costs[static_cast<size_t>(kind)][std::clamp(shape.log2_element_bytes, 0, element_sizes - 1)]
                [std::clamp(shape.log2_lmul, least_log2_lmul, most_log2_lmul) - least_log2_lmul];
  }

  /// The cost of a vector instruction as it really runs: on `vl` elements, and perhaps under a mask.
  Cost at(InstructionClass kind, VectorShape shape, uint64_t vl, bool is_masked) const {
    while (time_follows_vl && shape.log2_lmul > least_log2_lmul &&
           (vl * 8 << shape.log2_element_bytes) <= group_bits(shape.log2_lmul - 1))
      --shape.log2_lmul;
    Cost cost = at(kind, shape);
    const uint32_t passes = group_bits(shape.log2_lmul) / std::max(datapath_bits, 1U);
    if (is_masked && masks_cost_time)
      cost.set_occupancy(kind >= InstructionClass::VectorLoad ? cost.occupancy() + 1
                                                              : std::max(cost.occupancy(), passes));
    return cost;
  }

  /// Whether a register of small elements takes longer than one of large ones.
  bool goes_by_element(InstructionClass kind) const {
    return at(kind, {0, 0}).occupancy() > at(kind, {2, 0}).occupancy();
  }

  uint64_t group_bits(int log2_lmul) const {
    return uint64_t{vlen} << (std::clamp(log2_lmul, least_log2_lmul, most_log2_lmul) - least_log2_lmul) >>
           -least_log2_lmul;
  }
};

/// The costs of `timing.cpu`, scaled to this VLEN and to the datapath's width, with `timing.costs` applied.
/// A `cpu` that is not among cpus() gives the generic core's.
CostTable cost_table(const Timing &timing, unsigned vlen);

/// The most arithmetic on 32-bit numbers that a hart can do in a cycle. A multiply-add is two operations.
double peak_operations_per_cycle(const CostTable &table, bool has_floats);

} // namespace rvx::description
