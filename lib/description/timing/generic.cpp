// The generic core's costs. It is no real core: docs/timing.md says what it stands for.
#include "timing/cores.h"

namespace rvx::description {
namespace {

using enum InstructionClass;

enum Pipe : uint32_t {
  FirstAlu = 1U << first_generic_pipe,
  SecondAlu = FirstAlu << 1, ///< also multiplies and branches
  Divider = FirstAlu << 2,
  Access = FirstAlu << 3,
  FloatUnit = FirstAlu << 4,
  VectorUnit = FirstAlu << 5,
  VectorAccess = FirstAlu << 6,
};

/// Vector instructions chain: the next one can start this long after the first elements of its operand were started.
constexpr uint32_t vector_latency = 4;

Cost on(uint32_t pipes, uint32_t latency, uint32_t occupancy = 1) { return {latency, 1, {{{pipes, occupancy}}}}; }
Cost chained(Pipe pipe, uint32_t occupancy) { return on(pipe, vector_latency, occupancy); }
Cost unchained(Pipe pipe, uint32_t occupancy) { return on(pipe, vector_latency + occupancy - 1, occupancy); }

Cost scalar_cost(InstructionClass kind) {
  switch (kind) {
  case Multiply32:
  case Multiply64:
    return on(SecondAlu, 3);
  case Divide32:
  case FloatDivide:
  case FloatSquareRoot:
    return on(Divider, 12, 12);
  case Divide64:
  case DoubleDivide:
  case DoubleSquareRoot:
    return on(Divider, 20, 20);
  case Branch:
  case Jump:
    return on(SecondAlu, 1);
  case Load:
  case FloatLoad:
    return on(Access, 3);
  case Store:
  case FloatStore:
    return on(Access, 1);
  case Atomic:
    return on(Access, 10, 10);
  case FloatAdd:
  case FloatMultiply:
  case FloatMultiplyAdd:
  case DoubleAdd:
  case DoubleMultiply:
  case DoubleMultiplyAdd:
    return on(FloatUnit, 4);
  case FloatSign:
  case FloatCompare:
  case FloatConvert:
  case FloatMove:
    return on(FloatUnit, 2);
  default:
    return on(FirstAlu | SecondAlu, 1);
  }
}

} // namespace

Cost generic_cost(InstructionClass kind, VectorShape shape, unsigned vlen) {
  if (!is_vector(kind))
    return scalar_cost(kind);
  constexpr uint32_t divide_cycles = 16, reduction_tree_cycles = 8;
  const uint32_t registers = 1U << std::max(shape.log2_lmul, 0),
                 wide_registers = 1U << std::max(shape.log2_lmul + 1, 0);
  const uint32_t group_bytes = vlen / 8 << (shape.log2_lmul - least_log2_lmul) >> -least_log2_lmul;
  const uint32_t elements = std::max(group_bytes >> shape.log2_element_bytes, 1U);
  switch (kind) {
  case VectorWiden:
  case VectorWidenMultiply:
  case VectorNarrow:
  case VectorFloatWiden:
  case VectorFloatResize:
    return chained(VectorUnit, wide_registers);
  case VectorDivide:
  case VectorFloatDivide:
  case VectorFloatSquareRoot:
    return unchained(VectorUnit, divide_cycles * registers);
  case VectorReduce:
  case VectorFloatReduce:
    return unchained(VectorUnit, registers + reduction_tree_cycles);
  case VectorOrderedReduce:
    return unchained(VectorUnit, vector_latency * elements);
  case VectorMask:
  case VectorMaskScan:
  case VectorMaskCount:
  case VectorToScalar:
  case VectorFromScalar:
    return chained(VectorUnit, 1);
  case VectorGather:
  case VectorCompress:
    return unchained(VectorUnit, registers * registers);
  case VectorLoad:
  case VectorStore:
  case VectorFirstFaultLoad:
    return chained(VectorAccess, registers);
  case VectorStridedLoad:
  case VectorStridedStore:
  case VectorIndexedLoad:
  case VectorIndexedStore:
    return unchained(VectorAccess, elements);
  case VectorSegment2Load:
  case VectorSegment2Store:
    return unchained(VectorAccess, 2 * 2 * registers);
  case VectorSegment3Load:
  case VectorSegment3Store:
    return unchained(VectorAccess, 2 * 3 * registers);
  case VectorSegment4Load:
  case VectorSegment4Store:
    return unchained(VectorAccess, 2 * 4 * registers);
  case VectorSegment8Load:
  case VectorSegment8Store:
    return unchained(VectorAccess, 8 * elements);
  default:
    return chained(VectorUnit, registers);
  }
}

} // namespace rvx::description
