// The fields of a RISC-V instruction, and the vector state that it runs under.
#pragma once

#include <cstdint>

namespace rvx::counter {

enum Opcode : uint32_t {
  Load = 0x03,
  LoadFloat = 0x07,
  Fence = 0x0f,
  IntegerImmediate = 0x13,
  AddUpperToPc = 0x17,
  IntegerImmediate32 = 0x1b,
  Store = 0x23,
  StoreFloat = 0x27,
  Atomic = 0x2f,
  Integer = 0x33,
  LoadUpper = 0x37,
  Integer32 = 0x3b,
  MultiplyAdd = 0x43,
  MultiplySubtract = 0x47,
  NegatedMultiplySubtract = 0x4b,
  NegatedMultiplyAdd = 0x4f,
  Float = 0x53,
  Vector = 0x57,
  Branch = 0x63,
  JumpToRegister = 0x67,
  Jump = 0x6f,
  System = 0x73,
  VectorCrypto = 0x77,
};

// The funct3 of a vector instruction.
enum Form : uint32_t { IntegerVV, FloatVV, MaskVV, IntegerVI, IntegerVX, FloatVF, MaskVX, Configure };

// What a unit-stride access has in the place of rs2.
enum UnitStride : uint32_t { WholeRegisters = 0x08, MaskRegister = 0x0b, FaultOnlyFirst = 0x10 };

struct Fields {
  uint32_t bits;

  uint32_t field(int low, int count) const { return bits >> low & ((1U << count) - 1); }
  uint32_t opcode() const { return field(0, 7); }
  uint32_t rd() const { return field(7, 5); }
  uint32_t funct3() const { return field(12, 3); }
  uint32_t rs1() const { return field(15, 5); }
  uint32_t rs2() const { return field(20, 5); }
  uint32_t funct6() const { return field(26, 6); }
  uint32_t funct7() const { return field(25, 7); }
  bool is_compressed() const { return field(0, 2) != 3; }
  bool is_masked() const { return field(25, 1) == 0; }
  bool is_unit_stride() const { return field(26, 2) == 0; }
  bool is_indexed() const { return field(26, 1) == 1; }
  bool is_vector_access() const {
    return (opcode() == LoadFloat || opcode() == StoreFloat) && (funct3() == 0 || funct3() >= 5);
  }
};

struct VectorState {
  uint32_t vtype = 0, vl = 0;
  bool operator==(const VectorState &) const = default;
};

inline int log2_element_bytes(VectorState state) { return static_cast<int>(state.vtype >> 3 & 7); }
inline int log2_group(VectorState state) { return static_cast<int>((state.vtype & 7) ^ 4) - 4; }

} // namespace rvx::counter
