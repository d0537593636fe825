// The instructions of a SPIR-V module, as the steps before the translator see them.
#pragma once

#include <cstdint>
#include <map>
#include <vector>
#define SPV_ENABLE_UTILITY_CODE
#include <spirv/unified1/spirv.hpp11>

namespace rvx::compiler::spirv {

using spv::Op;
using Id = uint32_t;
using Words = std::vector<uint32_t>;

struct Instruction {
  Op opcode = Op::OpNop;
  Words operands; ///< the result's type and id come first, where it has them

  /// 0, which is no id, if the instruction is too short.
  uint32_t operator[](size_t index) const { return index < operands.size() ? operands[index] : 0; }
};

/// What each id stands for. An unknown one has an empty definition.
class Definitions {
public:
  void note(const Instruction &instruction) {
    bool has_result = false, has_type = false;
    spv::HasResultAndType(instruction.opcode, &has_result, &has_type);
    if (has_result)
      entries_[instruction[has_type]] = {instruction, has_type ? instruction[0] : 0};
    if (instruction.opcode == Op::OpDecorate)
      decorations_[instruction[0]][static_cast<spv::Decoration>(instruction[1])] = instruction[2];
    for (size_t target = 1; instruction.opcode == Op::OpGroupDecorate && target < instruction.operands.size(); ++target)
      decorations_[instruction[target]].merge(Decorations(decorations_[instruction[0]]));
  }

  const Instruction &operator[](Id id) { return entries_[id].instruction; }
  Id type_of(Id value) { return entries_[value].type; }
  bool is_vector(Id type) { return (*this)[type].opcode == Op::OpTypeVector; }
  Id element_of(Id type) { return is_vector(type) ? (*this)[type][1] : type; }
  uint32_t bits_of(Id type) { return (*this)[element_of(type)][1]; }

  /// Each with its first operand.
  using Decorations = std::map<spv::Decoration, uint32_t>;
  const Decorations &decorations_of(Id id) { return decorations_[id]; }

private:
  struct Entry {
    Instruction instruction;
    Id type = 0;
  };
  std::map<Id, Entry> entries_;
  std::map<Id, Decorations> decorations_;
};

/// The value of an OpSpecConstantOp on numbers: one constant without an id for each of its components. Empty if it is
/// of another kind, such as an address. Its operands must have been folded already.
std::vector<Instruction> fold_constant(const Instruction &operation, Definitions &definitions);

} // namespace rvx::compiler::spirv
