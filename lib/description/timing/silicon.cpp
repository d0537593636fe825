// Where measurements on silicon overrule LLVM. The figures are the throughputs of single instructions that
// camel-cdr/rvv-bench-results publishes (commit 91f720d), rounded to whole cycles. None comes from a whole kernel.
#include "timing/cores.h"

namespace rvx::description {
namespace {

using enum InstructionClass;

enum ElementSizes : unsigned { E8 = 1, E16 = 2, E32 = 4, E64 = 8, All = 15 };

struct Measurement {
  InstructionClass kind;
  unsigned sizes;
  std::array<uint32_t, 5> cycles; ///< at LMUL 1/2, 1, 2, 4 and 8; 0 where there is no such instruction
};

// A Banana Pi BPI-F3.
constexpr Measurement spacemit_x60[] = {
    {VectorInteger, All, {1, 1, 2, 4, 8}},
    {VectorSlideUp, All, {1, 2, 4, 8, 16}},
    {VectorToScalar, All, {2, 2, 2, 3, 6}},
    {VectorFromScalar, All, {1, 1, 1, 2, 4}},
    {VectorCompare, E8, {1, 2, 4, 8, 11}},
    {VectorFloatDivide, E16, {15, 30, 60, 120, 240}},
    {VectorFloatDivide, E32, {19, 38, 77, 154, 308}},
    {VectorFloatSquareRoot, E16, {14, 28, 57, 112, 224}},
    {VectorFloatSquareRoot, E32, {17, 34, 69, 137, 274}},
    {VectorFloatSquareRoot, E64, {0, 34, 65, 137, 260}},
    {VectorLoad, All, {1, 3, 4, 9, 17}},
    {VectorStore, All, {2, 3, 5, 9, 19}},
    {VectorFirstFaultLoad, All, {4, 6, 8, 11, 19}},
    {VectorSegment2Load, All, {7, 12, 25, 49, 0}},
    {VectorSegment3Load, All, {10, 20, 40, 0, 0}},
    {VectorSegment4Load, All, {13, 25, 49, 0, 0}},
    {VectorSegment2Store, All, {3, 6, 12, 24, 0}},
    {VectorSegment3Store, All, {6, 12, 24, 0, 0}},
    {VectorSegment4Store, All, {6, 13, 24, 0, 0}},
};

// A Tenstorrent Blackhole.
constexpr Measurement sifive_x280[] = {
    {VectorFloatDivide, E16, {31, 55, 103, 199, 391}},
    {VectorFloatDivide, E32, {19, 31, 55, 103, 199}},
    {VectorFloatDivide, E64, {0, 19, 31, 55, 103}},
    {VectorFloatSquareRoot, E16, {31, 55, 103, 199, 391}},
    {VectorFloatSquareRoot, E32, {19, 31, 55, 103, 199}},
    {VectorFloatSquareRoot, E64, {0, 19, 31, 55, 103}},
    {VectorReduce, E8, {36, 43, 51, 59, 67}},
    {VectorReduce, E16, {29, 36, 44, 52, 60}},
    {VectorReduce, E32, {22, 29, 37, 45, 53}},
    {VectorReduce, E64, {0, 22, 30, 38, 46}},
    {VectorFloatReduce, E16, {29, 36, 44, 52, 60}},
    {VectorFloatReduce, E32, {22, 29, 37, 45, 53}},
    {VectorFloatReduce, E64, {0, 22, 30, 38, 46}},
};

/// No latency was measured. Where LLVM has the result wait for the last element, the latency moves with the occupancy.
void correct(Cost &cost, uint32_t occupancy) {
  constexpr uint32_t pipeline_depth = 4;
  if (cost.latency >= cost.occupancy())
    cost.latency = std::max(cost.latency - cost.occupancy() + occupancy, std::min(cost.latency, pipeline_depth));
  cost.set_occupancy(occupancy);
}

void correct(CostTable &table, std::span<const Measurement> measurements) {
  constexpr int first_measured_log2_lmul = -1;
  for (const auto &[kind, sizes, cycles] : measurements)
    for (int size = 0; size < element_sizes; ++size)
      for (int lmul = least_log2_lmul_for(size); (sizes >> size & 1) && lmul <= most_log2_lmul; ++lmul) {
        Cost &cost = entry(table, kind, {size, lmul});
        if (const uint32_t measured = cycles[std::max(lmul - first_measured_log2_lmul, 0)];
            measured != 0 && cost.micro_ops != 0)
          correct(cost, measured);
      }
}

void correct_x60(CostTable &table) {
  correct(table, spacemit_x60);
  table.masks_cost_time = true;
  // A 64-bit multiplication was measured at one in three cycles, so the multiplier is a pipe of its own.
  constexpr PipeUse multiplier{1U << (first_generic_pipe - 1), 3};
  Cost &multiply = entry(table, Multiply64, {});
  multiply.uses = {multiplier, multiply.uses[0]};
  // Indexed accesses were not measured. LLVM has them twice as fast as the strided ones that were, which do less work.
  for (int size = 0; size < element_sizes; ++size)
    for (int lmul = least_log2_lmul_for(size); lmul <= most_log2_lmul; ++lmul) {
      entry(table, VectorIndexedLoad, {size, lmul}) = table.at(VectorStridedLoad, {size, lmul});
      entry(table, VectorIndexedStore, {size, lmul}) = table.at(VectorStridedStore, {size, lmul});
    }
}

} // namespace

void correct_from_silicon(CostTable &table, std::string_view cpu) {
  if (cpu == "spacemit-x60") {
    correct_x60(table);
  } else if (cpu == "sifive-x280") {
    correct(table, sifive_x280);
    table.time_follows_vl = true;
  }
}

} // namespace rvx::description
