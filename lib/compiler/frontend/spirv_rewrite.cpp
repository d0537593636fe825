#include "frontend/spirv_rewrite.h"

#include "frontend/spirv_module.h"

#include <cstring>
#include <span>

namespace rvx::compiler {
namespace {

using namespace spirv;

constexpr size_t header_words = 5, id_bound_word = 3;
constexpr uint32_t address_bits = 64;

bool is_shift(Op opcode) {
  return opcode == Op::OpShiftLeftLogical || opcode == Op::OpShiftRightLogical || opcode == Op::OpShiftRightArithmetic;
}

class Rewriter {
public:
  explicit Rewriter(std::span<const uint32_t> words) : header_(words.begin(), words.begin() + header_words) {
    for (words = words.subspan(header_words); !words.empty();) {
      const std::span<const uint32_t> own = words.first(words[0] >> spv::WordCountShift);
      input_.push_back({static_cast<Op>(own[0] & spv::OpCodeMask), {own.begin() + 1, own.end()}});
      definitions_.note(input_.back());
      words = words.subspan(own.size());
    }
  }

  Words run() {
    for (const Instruction &instruction : input_) {
      if (instruction.opcode == Op::OpFunction)
        output_ = &functions_;
      rewrite(instruction);
    }
    Words module = header_;
    module.insert(module.end(), globals_.begin(), globals_.end());
    module.insert(module.end(), functions_.begin(), functions_.end());
    return module;
  }

private:
  Id new_id() { return header_[id_bound_word]++; }

  void write(Words &section, const Instruction &instruction) {
    section.push_back((instruction.operands.size() + 1) << spv::WordCountShift |
                      static_cast<uint32_t>(instruction.opcode));
    section.insert(section.end(), instruction.operands.begin(), instruction.operands.end());
    definitions_.note(instruction);
  }

  Id add_value(Op opcode, Id type, Words operands) {
    const Id result = new_id();
    operands.insert(operands.begin(), {type, result});
    write(*output_, {opcode, std::move(operands)});
    return result;
  }

  /// Unlike a valid module, the translator allows a type to be declared twice.
  Id add_type(Op opcode, Words operands) {
    const Id result = new_id();
    operands.insert(operands.begin(), result);
    write(globals_, {opcode, std::move(operands)});
    return result;
  }

  Id resized(Id value, Id type) {
    if (definitions_.bits_of(definitions_.type_of(value)) == definitions_.bits_of(type))
      return value;
    return add_value(Op::OpUConvert, type, {value});
  }

  /// The translator takes a name for what a function or variable is: it merges two functions of one name, and treats
  /// one that is called like a built-in as that. The names that stay are for messages.
  bool keeps_name(Id target) {
    const Op opcode = definitions_[target].opcode;
    return opcode == Op::OpFunctionParameter || opcode == Op::OpTypeStruct;
  }

  /// A vector may be built from shorter vectors, which the translator takes for scalars.
  void split_constituents(Instruction &construct) {
    Words operands{construct[0], construct[1]};
    for (size_t index = 2; index < construct.operands.size(); ++index) {
      const Id part = construct[index], type = definitions_.type_of(part);
      if (!definitions_.is_vector(type))
        operands.push_back(part);
      constexpr uint32_t most_components = 16;
      for (uint32_t lane = 0; definitions_.is_vector(type) && lane < std::min(definitions_[type][2], most_components);
           ++lane)
        operands.push_back(add_value(Op::OpCompositeExtract, definitions_.element_of(type), {part, lane}));
    }
    construct.operands = std::move(operands);
  }

  /// The translator wants the pointer's type in place of the pointer. It also leaves out the padding of a vector of
  /// three, unless that is in a struct.
  Id pointer_type_for_size(Id pointer) {
    const Instruction type = definitions_[definitions_.type_of(pointer)];
    return add_type(Op::OpTypePointer, {type[1], add_type(Op::OpTypeStruct, {type[2]})});
  }

  void fold(Instruction &operation) {
    std::vector<Instruction> components = fold_constant(operation, definitions_);
    if (components.size() == 1) {
      components[0].operands[1] = operation[1];
      operation = components[0];
    } else if (!components.empty()) {
      operation = {Op::OpConstantComposite, {operation[0], operation[1]}};
      for (Instruction &component : components) {
        operation.operands.push_back(component.operands[1] = new_id());
        write(globals_, component);
      }
    }
  }

  void rewrite(Instruction instruction) {
    const Op opcode = instruction.opcode;
    Words &operands = instruction.operands;
    const size_t count = operands.size();
    if (opcode == Op::OpName && !keeps_name(instruction[0]))
      return;
    // In SPIR-V these operands may have any width. LLVM's shifts and OpenCL C's functions allow only one.
    if (is_shift(opcode) && count == 4) {
      operands.back() = resized(operands.back(), operands[0]);
    } else if (opcode >= Op::OpBitFieldInsert && opcode <= Op::OpBitFieldUExtract && count >= 5) {
      for (uint32_t &offset_or_count : std::span(operands).last(2))
        offset_or_count = resized(offset_or_count, add_type(Op::OpTypeInt, {32, 0}));
    } else if (opcode == Op::OpBitCount && count == 3 &&
               definitions_.bits_of(operands[0]) != definitions_.bits_of(definitions_.type_of(operands[2]))) {
      operands[2] = add_value(Op::OpBitCount, definitions_.type_of(operands[2]), {operands[2]});
      instruction.opcode = Op::OpUConvert;
    } else if (opcode == Op::OpCompositeConstruct && definitions_.is_vector(instruction[0])) {
      split_constituents(instruction);
    } else if (opcode == Op::OpPtrDiff && count == 4 && definitions_.bits_of(operands[0]) != address_bits) {
      const Id distance = add_value(opcode, add_type(Op::OpTypeInt, {address_bits, 0}), {operands[2], operands[3]});
      instruction = {Op::OpSConvert, {operands[0], operands[1], distance}};
    } else if (opcode == Op::OpBranchConditional && instruction[1] == instruction[2]) {
      instruction = {Op::OpBranch, {instruction[1]}};
    } else if (opcode == Op::OpSpecConstantOp) {
      fold(instruction);
    } else if (opcode == Op::OpSizeOf && count == 3) {
      operands[2] = pointer_type_for_size(operands[2]);
    }
    write(*output_, instruction);
  }

  Words header_, globals_, functions_;
  Words *output_ = &globals_;
  std::vector<Instruction> input_;
  Definitions definitions_;
};

} // namespace

std::string rewrite_for_translator(std::string_view module) {
  Words words(module.size() / sizeof(uint32_t));
  std::memcpy(words.data(), module.data(), module.size());
  words = Rewriter(words).run();
  return {reinterpret_cast<const char *>(words.data()), words.size() * sizeof(uint32_t)};
}

} // namespace rvx::compiler
