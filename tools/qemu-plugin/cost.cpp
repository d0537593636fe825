#include "cost.h"

#include <algorithm>

namespace rvx::counter {
namespace {

enum class Width { OneRegister, Group, DoubleGroup, PerElement };

uint64_t registers(int log2_count) { return uint64_t{1} << std::max(log2_count, 0); }

Cost access(bool is_store, uint64_t bytes, uint64_t slots = 1) {
  return {std::max<uint64_t>(slots, 1), is_store ? 0 : bytes, is_store ? bytes : 0};
}

Cost compressed_cost(Fields instruction) {
  const uint32_t quadrant = instruction.field(0, 2), kind = instruction.field(13, 3);
  if (quadrant == 0 && kind == 4) // Zcb's bytes and halfwords
    return access(instruction.field(11, 1), 1 + instruction.field(10, 1));
  if (quadrant == 1 || kind % 4 == 0)
    return {};
  return access(kind > 4, kind % 4 == 2 ? 4 : 8);
}

Cost atomic_cost(Fields instruction) {
  constexpr uint32_t load_reserved = 2, store_conditional = 3;
  const uint64_t bytes = 1U << instruction.funct3();
  const uint32_t kind = instruction.field(27, 5);
  return {1, kind == store_conditional ? 0 : bytes, kind == load_reserved ? 0 : bytes};
}

Cost vector_access_cost(Fields instruction, VectorState state, uint64_t register_bytes) {
  const bool is_store = instruction.opcode() == StoreFloat;
  const uint64_t fields = instruction.field(29, 3) + 1;
  if (instruction.is_unit_stride() && instruction.rs2() == WholeRegisters)
    return access(is_store, fields * register_bytes, fields);
  if (instruction.is_unit_stride() && instruction.rs2() == MaskRegister)
    return access(is_store, (state.vl + 7) / 8);

  const int log2_bytes =
      instruction.is_indexed() ? log2_element_bytes(state) : static_cast<int>(instruction.funct3() & 3);
  const uint64_t elements = state.vl * fields, bytes = instruction.is_masked() ? 0 : elements << log2_bytes;
  if (instruction.is_unit_stride() && fields == 1)
    return access(is_store, bytes, registers(log2_group(state) + log2_bytes - log2_element_bytes(state)));
  return access(is_store, bytes, elements);
}

Width integer_width(Fields instruction) {
  constexpr uint32_t gather = 0x0c, gather16 = 0x0e, first_narrowing = 0x2c, last_narrowing = 0x2f,
                     widening_shift = 0x35;
  const uint32_t kind = instruction.funct6();
  if (kind == gather || (kind == gather16 && instruction.funct3() == IntegerVV))
    return Width::PerElement;
  return (kind >= first_narrowing && kind <= last_narrowing) || kind == widening_shift ? Width::DoubleGroup
                                                                                       : Width::Group;
}

Width mask_or_multiply_width(Fields instruction) {
  constexpr uint32_t scalar_move_or_count = 0x10, mask_unary = 0x14, iota = 0x10, first_logical = 0x18,
                     first_divide = 0x20, last_divide = 0x23, first_widening = 0x30;
  const uint32_t kind = instruction.funct6();
  if (kind == scalar_move_or_count || (kind == mask_unary && instruction.rs1() < iota) ||
      (kind >= first_logical && kind < first_divide))
    return Width::OneRegister;
  if (kind >= first_divide && kind <= last_divide)
    return Width::PerElement;
  return kind >= first_widening ? Width::DoubleGroup : Width::Group;
}

Width float_width(Fields instruction) {
  constexpr uint32_t ordered_sum = 0x03, scalar_move = 0x10, convert = 0x12, first_resizing = 8, unary = 0x13,
                     square_root = 0, divide = 0x20, reverse_divide = 0x21, first_widening = 0x30, widening_sum = 0x31,
                     widening_ordered_sum = 0x33;
  const uint32_t kind = instruction.funct6();
  if (kind == ordered_sum || kind == widening_ordered_sum || kind == divide || kind == reverse_divide ||
      (kind == unary && instruction.rs1() == square_root))
    return Width::PerElement;
  if (kind == scalar_move)
    return Width::OneRegister;
  const bool resizes =
      kind == convert ? instruction.rs1() >= first_resizing : kind >= first_widening && kind != widening_sum;
  return resizes ? Width::DoubleGroup : Width::Group;
}

uint64_t vector_slots(Fields instruction, VectorState state) {
  constexpr uint32_t move_whole_registers = 0x27;
  const uint32_t form = instruction.funct3();
  if (form == Configure)
    return 1;
  if (form == IntegerVI && instruction.funct6() == move_whole_registers)
    return instruction.rs1() + 1;
  switch (form == FloatVV || form == FloatVF ? float_width(instruction)
          : form == MaskVV || form == MaskVX ? mask_or_multiply_width(instruction)
                                             : integer_width(instruction)) {
  case Width::Group:
    return registers(log2_group(state));
  case Width::DoubleGroup:
    return registers(log2_group(state) + 1);
  case Width::PerElement:
    return std::max(state.vl, 1U);
  default:
    return 1;
  }
}

} // namespace

Cost cost_of(uint32_t bits, VectorState state, uint64_t register_bytes) {
  const Fields instruction{bits};
  if (instruction.is_compressed())
    return compressed_cost(instruction);
  if (instruction.is_vector_access())
    return vector_access_cost(instruction, state, register_bytes);
  switch (instruction.opcode()) {
  case Load:
  case Store:
    return access(instruction.opcode() == Store, 1U << (instruction.funct3() & 3));
  case LoadFloat:
  case StoreFloat:
    return access(instruction.opcode() == StoreFloat, 1U << instruction.funct3());
  case Atomic:
    return atomic_cost(instruction);
  case Vector:
    return {vector_slots(instruction, state)};
  case VectorCrypto:
    return {registers(log2_group(state))};
  default:
    return {};
  }
}

Cost cost_of_own(bool has_vectors, VectorState state) { return {has_vectors ? registers(log2_group(state)) : 1}; }

bool depends_on_vector_state(uint32_t bits) {
  const Fields instruction{bits};
  return instruction.is_vector_access() || instruction.opcode() == VectorCrypto ||
         (instruction.opcode() == Vector && instruction.funct3() != Configure);
}

bool changes_vector_state(uint32_t bits) {
  const Fields instruction{bits};
  return (instruction.opcode() == Vector && instruction.funct3() == Configure) ||
         (instruction.is_vector_access() && instruction.is_unit_stride() && instruction.rs2() == FaultOnlyFirst);
}

bool is_masked_access(uint32_t bits) { return Fields{bits}.is_vector_access() && Fields{bits}.is_masked(); }

} // namespace rvx::counter
