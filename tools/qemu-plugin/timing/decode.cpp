#include "timing/decode.h"

#include "timing/decode_scalar.h"

namespace rvx::counter {
namespace {

using Class = description::InstructionClass;
using description::CostTable;
using description::VectorShape;

/// How many registers an operand has, beside those of a group at the LMUL in vtype.
enum class Size { Absent, One, Group, Double, Half, Quarter, Eighth };

/// A vector instruction's class, and its operands if it has the form .vv.
struct Pattern {
  Class kind;
  uint32_t arithmetic = 1; ///< for each element
  Size vd = Size::Group, vs2 = Size::Group, vs1 = Size::Group;
  bool reads_vd = false;
};

using enum Size;

Pattern moves(Class kind, Size vs2 = Group, Size vs1 = Group) { return {kind, 0, Group, vs2, vs1}; }
Pattern compares(Class kind) { return {kind, 1, One}; }
Pattern reduces(Class kind) { return {kind, 1, One, Group, One}; }
Pattern accumulates(Class kind, Size vd = Group) { return {kind, 2, vd, Group, Group, true}; }

Pattern merge_or_move(Fields in) {
  if (in.is_masked())
    return moves(Class::VectorMerge);
  return moves(in.funct3() == IntegerVV ? Class::VectorCopy : Class::VectorMove, Absent);
}

bool within(uint32_t value, uint32_t first, uint32_t last) { return value >= first && value <= last; }

Pattern integer_pattern(Fields in) {
  const uint32_t code = in.funct6();
  const bool has_two_vectors = in.funct3() == IntegerVV;
  if (code == 0x01 || within(code, 0x09, 0x0b))
    return {Class::VectorLogic};
  if (code == 0x0c) // vrgather
    return moves(has_two_vectors ? Class::VectorGather : Class::VectorBroadcast);
  if (code == 0x0e) // vrgatherei16 or vslideup
    return moves(has_two_vectors ? Class::VectorGather : Class::VectorSlideUp);
  if (code == 0x0f)
    return moves(Class::VectorSlideDown);
  if (code == 0x10 || code == 0x12) // vadc and vsbc, which read v0 as a merge does
    return {Class::VectorMerge};
  if (code == 0x11 || code == 0x13 || within(code, 0x18, 0x1f)) // carries and comparisons
    return compares(Class::VectorCompare);
  if (code == 0x17)
    return merge_or_move(in);
  if (within(code, 0x14, 0x15) || code == 0x25 || within(code, 0x28, 0x2b))
    return {Class::VectorShift};
  if (code == 0x27) // vsmul
    return {Class::VectorMultiply};
  if (within(code, 0x2c, 0x2f))
    return {Class::VectorNarrow, 1, Group, Double};
  if (within(code, 0x30, 0x31))
    return reduces(Class::VectorReduce);
  return code == 0x35 ? Pattern{Class::VectorWiden, 1, Double} : Pattern{Class::VectorInteger};
}

/// The instructions that have a number in the place of vs1.
Pattern unary_integer_pattern(Fields in) {
  const uint32_t which = in.rs1();
  if (in.funct6() == 0x10) // vmv.x.s, vcpop.m and vfirst.m
    return {which == 0 ? Class::VectorToScalar : Class::VectorMaskCount, 0, Absent, One, Absent};
  if (in.funct6() == 0x12 && which < 8)
    return moves(Class::VectorExtend, which < 4 ? Eighth : which < 6 ? Quarter : Half, Absent);
  if (in.funct6() == 0x12) // Zvbb's reversals and counts
    return {Class::VectorShift, 1, Group, Group, Absent};
  if (which < 0x10) // vmsbf, vmsof and vmsif
    return {Class::VectorMaskScan, 0, One, One, Absent};
  return moves(Class::VectorIndex, which == 0x10 ? One : Absent, Absent); // viota and vid
}

Pattern mask_or_multiply_pattern(Fields in) {
  const uint32_t code = in.funct6();
  if (code <= 0x07)
    return reduces(Class::VectorReduce);
  if (code <= 0x0b) // averages
    return {Class::VectorInteger};
  if (within(code, 0x0e, 0x0f))
    return moves(code == 0x0e ? Class::VectorSlideUp : Class::VectorSlideDown);
  if (code == 0x10 && in.funct3() == MaskVX)
    return {Class::VectorFromScalar, 0, One, Absent};
  if (within(code, 0x10, 0x14))
    return unary_integer_pattern(in);
  if (code == 0x17)
    return moves(Class::VectorCompress, Group, One);
  if (within(code, 0x18, 0x1f))
    return {Class::VectorMask, 0, One, One, One};
  if (within(code, 0x20, 0x23))
    return {Class::VectorDivide};
  if (within(code, 0x28, 0x2f))
    return accumulates(Class::VectorMultiplyAdd);
  if (within(code, 0x30, 0x37))
    return {Class::VectorWiden, 1, Double, code >= 0x34 ? Double : Group};
  if (within(code, 0x38, 0x3b))
    return {Class::VectorWidenMultiply, 1, Double};
  return code >= 0x3c ? accumulates(Class::VectorWidenMultiply, Double) : Pattern{Class::VectorMultiply};
}

Pattern unary_float_pattern(Fields in) {
  const uint32_t which = in.rs1();
  if (in.funct6() == 0x13) // vfsqrt, the two estimates and vfclass
    return {which == 0 ? Class::VectorFloatSquareRoot : Class::VectorFloatEstimate, 1, Group, Group, Absent};
  if (which < 8)
    return moves(Class::VectorFloatConvert, Group, Absent);
  const bool widens = which < 16;
  return {Class::VectorFloatResize, 0, widens ? Double : Group, widens ? Group : Double, Absent};
}

Pattern float_pattern(Fields in) {
  const uint32_t code = in.funct6();
  if (code == 0x03 || code == 0x33)
    return reduces(Class::VectorOrderedReduce);
  if (code == 0x01 || code == 0x05 || code == 0x07 || code == 0x31)
    return reduces(Class::VectorFloatReduce);
  if (within(code, 0x08, 0x0a))
    return moves(Class::VectorFloatSign);
  if (within(code, 0x0e, 0x0f))
    return moves(code == 0x0e ? Class::VectorSlideUp : Class::VectorSlideDown);
  if (code == 0x10)
    return in.funct3() == FloatVV ? Pattern{Class::VectorToScalar, 0, Absent, One, Absent}
                                  : Pattern{Class::VectorFromScalar, 0, One, Absent};
  if (within(code, 0x12, 0x13))
    return unary_float_pattern(in);
  if (code == 0x17)
    return merge_or_move(in);
  if (within(code, 0x18, 0x1f))
    return compares(Class::VectorFloatCompare);
  if (within(code, 0x20, 0x21))
    return {Class::VectorFloatDivide};
  if (code == 0x24)
    return {Class::VectorFloatMultiply};
  if (within(code, 0x28, 0x2f))
    return accumulates(Class::VectorFloatMultiplyAdd);
  if (within(code, 0x30, 0x38))
    return {Class::VectorFloatWiden, 1, Double, within(code, 0x34, 0x36) ? Double : Group};
  return code > 0x38 ? accumulates(Class::VectorFloatWiden, Double) : Pattern{Class::VectorFloatAdd};
}

uint32_t registers_from(uint32_t first, uint32_t count) {
  return static_cast<uint32_t>(((uint64_t{1} << std::min(count, 32U)) - 1) << first);
}

uint32_t group_size(int log2_lmul) { return 1U << std::max(log2_lmul, 0); }

uint32_t registers_of(uint32_t first, Size size, int log2_lmul) {
  if (size == Absent || size == One)
    return registers_from(first, size == One);
  const int log2_factor = size == Double ? 1 : size == Half ? -1 : size == Quarter ? -2 : size == Eighth ? -3 : 0;
  return registers_from(first, group_size(log2_lmul + log2_factor));
}

description::Cost times(description::Cost cost, uint32_t numerator, uint32_t denominator = 1) {
  const uint32_t occupancy = std::max(cost.occupancy() * numerator / denominator, 1U);
  if (cost.latency >= cost.occupancy())
    cost.latency = cost.latency - cost.occupancy() + occupancy;
  cost.set_occupancy(occupancy);
  return cost;
}

/// A masked instruction reads v0, and the elements of its result that it has to leave as they were.
void read_mask(Fields in, VectorState state, Operation &operation) {
  constexpr uint32_t mask_agnostic = 1 << 7;
  if (in.is_masked())
    operation.vector_reads |= 1 | (state.vtype & mask_agnostic ? 0 : operation.vector_writes);
}

Operation vector_arithmetic(Fields in, VectorState state, const CostTable &costs) {
  const uint32_t form = in.funct3();
  Operation operation{.is_float = form == FloatVV || form == FloatVF};
  if (form == IntegerVI && in.funct6() == 0x27) { // vmv1r.v to vmv8r.v
    const uint32_t count = in.rs1() + 1;
    return {.cost = costs.at(Class::VectorCopy, {2, std::countr_zero(count)}),
            .vector_reads = registers_from(in.rs2(), count),
            .vector_writes = registers_from(in.rd(), count)};
  }
  const Pattern pattern = in.opcode() == VectorCrypto ? Pattern{Class::VectorMultiply, 1, Group, Group, Absent, true}
                          : operation.is_float        ? float_pattern(in)
                          : form == MaskVV || form == MaskVX ? mask_or_multiply_pattern(in)
                                                             : integer_pattern(in);
  const int lmul = log2_group(state);
  const uint32_t first_scalar = operation.is_float ? first_float_register : 0;
  operation.vector_writes = registers_of(in.rd(), pattern.vd, lmul);
  operation.vector_reads = registers_of(in.rs2(), pattern.vs2, lmul) | (pattern.reads_vd ? operation.vector_writes : 0);
  if (form == IntegerVV || form == FloatVV || form == MaskVV)
    operation.vector_reads |= registers_of(in.rs1(), pattern.vs1, lmul);
  else if (form != IntegerVI)
    operation.reads[0] = first_scalar + in.rs1();
  if (pattern.vd == Absent)
    operation.write = first_scalar + in.rd();
  // A merge writes every element, and takes v0 as data.
  if (pattern.kind == Class::VectorMerge)
    operation.vector_reads |= 1;
  else
    read_mask(in, state, operation);
  operation.arithmetic = pattern.arithmetic * state.vl;
  operation.cost = costs.at(pattern.kind, {log2_element_bytes(state), lmul}, state.vl,
                            in.is_masked() && pattern.vd != Absent && pattern.vs1 != One);
  // vrgatherei16 on bytes has twice as many registers of indices. A core that goes an element at a time does not mind.
  if (form == IntegerVV && in.funct6() == 0x0e && log2_element_bytes(state) == 0) {
    operation.vector_reads |= registers_of(in.rs1(), Double, lmul);
    if (!costs.goes_by_element(Class::VectorGather))
      operation.cost = times(operation.cost, 2);
  }
  return operation;
}

uint32_t fields_of(Fields in) { return in.field(29, 3) + 1; }
bool is_special(Fields in, UnitStride kind) { return in.is_unit_stride() && in.rs2() == kind; }

description::Cost access_cost(Fields in, VectorShape shape, VectorState state, const CostTable &costs) {
  const bool stores = in.opcode() == StoreFloat;
  const auto cost = [&](Class load, Class store) {
    return costs.at(stores ? store : load, shape, state.vl, in.is_masked());
  };
  const uint32_t fields = fields_of(in);
  if (in.is_indexed())
    return times(cost(Class::VectorIndexedLoad, Class::VectorIndexedStore), fields);
  if (!in.is_unit_stride())
    return times(cost(Class::VectorStridedLoad, Class::VectorStridedStore), fields);
  switch (fields) {
  case 1:
    return cost(is_special(in, FaultOnlyFirst) ? Class::VectorFirstFaultLoad : Class::VectorLoad, Class::VectorStore);
  case 2:
    return cost(Class::VectorSegment2Load, Class::VectorSegment2Store);
  case 3:
    return cost(Class::VectorSegment3Load, Class::VectorSegment3Store);
  case 4:
    return cost(Class::VectorSegment4Load, Class::VectorSegment4Store);
  default:
    return times(cost(Class::VectorSegment8Load, Class::VectorSegment8Store), fields, 8);
  }
}

Operation vector_access(Fields in, VectorState state, const CostTable &costs) {
  Operation operation{.reads = {static_cast<uint8_t>(in.rs1())}, .is_load = in.opcode() == LoadFloat};
  const int encoded_size = static_cast<int>(in.funct3() & 3);
  const VectorShape encoded{encoded_size, log2_group(state) + encoded_size - log2_element_bytes(state)};
  uint32_t data = 0;
  if (is_special(in, WholeRegisters) || is_special(in, MaskRegister)) {
    const int log2_lmul = is_special(in, MaskRegister) ? description::least_log2_lmul : std::countr_zero(fields_of(in));
    data = registers_from(in.rd(), fields_of(in));
    operation.cost = costs.at(operation.is_load ? Class::VectorLoad : Class::VectorStore, {0, log2_lmul});
  } else {
    // An indexed access has the indices' width in its encoding, and the data's in vtype.
    const VectorShape shape = in.is_indexed() ? VectorShape{log2_element_bytes(state), log2_group(state)} : encoded;
    data = registers_from(in.rd(), fields_of(in) * group_size(shape.log2_lmul));
    operation.cost = access_cost(in, shape, state, costs);
  }
  (operation.is_load ? operation.vector_writes : operation.vector_reads) = data;
  if (in.is_indexed())
    operation.vector_reads |= registers_from(in.rs2(), group_size(encoded.log2_lmul));
  else if (!in.is_unit_stride())
    operation.reads[1] = in.rs2();
  read_mask(in, state, operation);
  return operation;
}

bool is_scalar_store(Class kind) { return kind == Class::Store || kind == Class::FloatStore; }

} // namespace

Operation decode(uint32_t bits, VectorState state, const CostTable &costs) {
  const Fields instruction{bits};
  if (instruction.is_vector_access())
    return vector_access(instruction, state, costs);
  if (instruction.opcode() == VectorCrypto || (instruction.opcode() == Vector && instruction.funct3() != Configure))
    return vector_arithmetic(instruction, state, costs);
  Operation operation;
  operation.cost = costs.at(decode_scalar(instruction, operation));
  return operation;
}

Addressing addressing_of(uint32_t bits) {
  const Fields instruction{bits};
  if (instruction.is_vector_access())
    return instruction.is_masked() || instruction.is_indexed() ? Addressing::Reported : Addressing::Computed;
  Operation operation;
  return is_scalar_store(decode_scalar(instruction, operation)) || operation.is_load ? Addressing::Reported
                                                                                     : Addressing::None;
}

bool is_store(uint32_t bits) {
  constexpr uint32_t load_reserved = 2;
  const Fields instruction{bits};
  Operation ignored;
  return is_scalar_store(decode_scalar(instruction, ignored)) ||
         (instruction.opcode() == Atomic && instruction.field(27, 5) != load_reserved);
}

Footprint footprint_of(uint32_t bits, VectorState state, uint64_t register_bytes) {
  const Fields in{bits};
  if (is_special(in, WholeRegisters))
    return {fields_of(in) * register_bytes};
  if (is_special(in, MaskRegister))
    return {(state.vl + 7) / 8};
  const uint64_t segment_bytes = fields_of(in) << (in.funct3() & 3);
  return in.is_unit_stride() ? Footprint{segment_bytes * state.vl} : Footprint{segment_bytes, state.vl};
}

} // namespace rvx::counter
