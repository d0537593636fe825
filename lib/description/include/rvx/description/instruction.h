// A vendor's own instruction, as a description gives it. docs/instructions.md has the format.
#pragma once

#include "rvx/description/timing.h"

#include <array>
#include <filesystem>

namespace rvx::description {

inline constexpr size_t most_instructions = 256;

/// The fields of an encoding that name a register, and the mask bit.
enum class Operand : uint8_t { Rd, Rs1, Rs2, Rs3, Fd, Fs1, Fs2, Fs3, Vd, Vs1, Vs2, Vs3, Vm };

/// What an encoding and a model call each, in the order of the enumeration.
inline constexpr std::string_view operand_names[] = {"rd",  "rs1", "rs2", "rs3", "fd",  "fs1", "fs2",
                                                     "fs3", "vd",  "vs1", "vs2", "vs3", "vm"};

/// Plain data without pointers, so that the cost counter can have a copy.
struct InstructionForm {
  uint32_t match = 0, mask = 0; ///< a word is this instruction if `word & mask` is `match`
  /// The lowest bit of each operand's field, or 0 if there is none. The opcode is at bit 0, so no field can be.
  std::array<uint8_t, std::size(operand_names)> low_bits{};
  bool accumulates = false;                          ///< it reads its destination too
  InstructionClass kind = InstructionClass::Integer; ///< whose pipes it uses, and whose cost unless `cost` differs
  CostOverride cost;

  bool matches(uint32_t word) const { return (word & mask) == match; }
  unsigned low_bit(Operand operand) const { return low_bits[static_cast<size_t>(operand)]; }
  bool has(Operand operand) const { return low_bit(operand) != 0; }
  bool has_vectors() const { return has(Operand::Vd) || has(Operand::Vs1) || has(Operand::Vs2) || has(Operand::Vs3); }
};

struct Instruction {
  std::string name;            ///< also that of its model's function
  std::filesystem::path model; ///< the C file that has that function
  InstructionForm form;
  uint32_t immediate_mask = 0; ///< the bits that make up its immediate
};

/// C source for a kernel's module, with the models and the code that finds the one for a word. Empty without any.
std::string emulator_source(std::span<const Instruction> instructions);

} // namespace rvx::description
