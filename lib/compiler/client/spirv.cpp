#include "client/spirv.h"

#include "rvx/compiler/limits.h"
#include "rvx/support/layout.h"
#include "rvx/support/options.h"
#include "rvx/support/programs.h"
#include "wire/messages.h"

#include <cstring>
#include <map>
#include <sstream>

namespace rvx::compiler {
namespace {

// Numbers from the SPIR-V specification.
namespace op {
constexpr uint32_t memory_model = 14, type_bool = 20, type_int = 21, type_float = 22, constant_false = 42,
                   constant = 43, constant_null = 46, spec_constant_true = 48, spec_constant_false = 49,
                   spec_constant = 50, function = 54, function_end = 56, decorate = 71;
} // namespace op

constexpr uint32_t spirv_magic = 0x07230203, decoration_spec_id = 1, addressing_physical64 = 2, memory_model_opencl = 2;
constexpr size_t header_words = 5;

// An instruction's first word has its length in words in the upper half, and its opcode in the lower.
constexpr uint32_t length_shift = 16, opcode_mask = 0xffff;
constexpr uint32_t opcode_of(uint32_t word) { return word & opcode_mask; }
constexpr uint32_t length_of(uint32_t word) { return word >> length_shift; }
constexpr uint32_t first_word(size_t length, uint32_t opcode) { return length << length_shift | opcode; }

/// Empty if there is none. Relative folders in PATH do not count: building a program must not run whatever lies in the
/// application's working folder.
std::string find_tool(const std::string &name) {
  std::string absolute_folders;
  std::istringstream folders(options::path());
  for (std::string folder; std::getline(folders, folder, ':');)
    if (folder.starts_with('/'))
      absolute_folders += folder + ":";
  return find_program(name, absolute_folders + "/usr/bin").value_or("");
}

tl::unexpected<Error> malformed(const std::string &reason) {
  return refusal(Error::Kind::InvalidBinary, "malformed SPIR-V: " + reason);
}

/// Follows a module's instructions for its specialisation constants and its overall shape.
class Scanner {
public:
  explicit Scanner(std::span<const SpecConstant> values) : values_(values) {}

  /// False if the instruction is too short for its kind.
  bool take(std::span<uint32_t> instruction) {
    const uint32_t opcode = opcode_of(instruction[0]);
    const std::span<uint32_t> operands = instruction.subspan(1);
    switch (opcode) {
    case op::memory_model:
      is_opencl_ = operands.size() == 2 && operands[0] == addressing_physical64 && operands[1] == memory_model_opencl;
      return true;
    case op::function:
    case op::function_end:
      in_function_ = opcode == op::function;
      return true;
    case op::decorate:
      if (operands.size() == 3 && operands[1] == decoration_spec_id)
        spec_ids_[operands[0]] = operands[2];
      return operands.size() >= 2;
    case op::type_bool:
      if (!operands.empty())
        scalars_[operands[0]] = {1, true};
      return !operands.empty();
    case op::type_int:
    case op::type_float:
      if (operands.size() >= 2)
        scalars_[operands[0]] = {operands[1] / 8};
      return operands.size() >= 2;
    case op::spec_constant_true:
    case op::spec_constant_false:
    case op::spec_constant:
      if (operands.size() >= 2 && spec_ids_.contains(operands[1])) {
        constants_.push_back({spec_ids_[operands[1]], scalars_[operands[0]].bytes, default_value(opcode, operands)});
        for (const SpecConstant &chosen : values_)
          if (chosen.id == constants_.back().id)
            set_value(instruction, chosen.value, constants_.back().size);
      }
      return operands.size() >= 2;
    default:
      return true;
    }
  }

  /// Appends `instruction` to `module`. Version 15 of the translator aborts on a scalar null, so that becomes a zero.
  void copy(std::span<const uint32_t> instruction, std::vector<uint32_t> &module) const {
    const size_t start = module.size();
    module.insert(module.end(), instruction.begin(), instruction.end());
    if (instruction[0] != first_word(3, op::constant_null) || !scalars_.contains(instruction[1]))
      return;
    const Scalar &type = scalars_.at(instruction[1]);
    module.resize(module.size() + (type.is_bool ? 0 : type.bytes > sizeof(uint32_t) ? 2 : 1));
    module[start] = first_word(module.size() - start, type.is_bool ? op::constant_false : op::constant);
  }

  Outcome<std::vector<SpecConstant>> finish() {
    if (!is_opencl_)
      return malformed("the module must have the Physical64 addressing model and the OpenCL memory model");
    if (in_function_)
      return malformed("the module ends inside a function");
    return std::move(constants_);
  }

private:
  struct Scalar {
    uint32_t bytes = 0;
    bool is_bool = false;
  };

  static uint64_t default_value(uint32_t opcode, std::span<const uint32_t> operands) {
    const uint64_t low = operands.size() > 2 ? operands[2] : opcode == op::spec_constant_true;
    return low | (operands.size() > 3 ? uint64_t{operands[3]} << 32 : 0);
  }

  static void set_value(std::span<uint32_t> instruction, uint64_t value, uint32_t bytes) {
    if (bytes < sizeof value)
      value &= (uint64_t{1} << bytes * 8) - 1;
    if (opcode_of(instruction[0]) != op::spec_constant)
      instruction[0] = first_word(instruction.size(), value ? op::spec_constant_true : op::spec_constant_false);
    constexpr size_t first_value_word = 3; // after the opcode, the type and the result's id
    for (size_t word = first_value_word; word < instruction.size(); ++word, value >>= 32)
      instruction[word] = static_cast<uint32_t>(value);
  }

  std::span<const SpecConstant> values_;
  std::map<uint32_t, uint32_t> spec_ids_;
  std::map<uint32_t, Scalar> scalars_;
  std::vector<SpecConstant> constants_;
  bool is_opencl_ = false, in_function_ = false;
};

/// Leaves the module in `module`, in the host's byte order and with `values` set.
Outcome<std::vector<SpecConstant>> scan(std::string_view spirv, std::span<const SpecConstant> values,
                                        std::vector<uint32_t> &module) {
  if (spirv.size() > limits::binary_bytes)
    return malformed("it is larger than the limit of " + std::to_string(limits::binary_bytes) + " bytes");
  if (spirv.size() % sizeof(uint32_t) != 0 || spirv.size() < header_words * sizeof(uint32_t))
    return malformed("it is not a header followed by whole words");
  std::vector<uint32_t> words(spirv.size() / sizeof(uint32_t));
  std::memcpy(words.data(), spirv.data(), spirv.size());
  if (words[0] == __builtin_bswap32(spirv_magic))
    for (uint32_t &word : words)
      word = __builtin_bswap32(word);
  if (words[0] != spirv_magic)
    return malformed("it does not start with the magic number");

  Scanner scanner(values);
  module.assign(words.begin(), words.begin() + header_words);
  for (size_t at = header_words, length = 0; at < words.size(); at += length) {
    length = length_of(words[at]);
    if (length == 0 || length > words.size() - at || !scanner.take(std::span(words).subspan(at, length)))
      return malformed("the instruction at word " + std::to_string(at) + " is truncated");
    scanner.copy(std::span(words).subspan(at, length), module);
  }
  return scanner.finish();
}

} // namespace

std::string find_spirv_translator() {
  if (const std::string chosen = options::llvm_spirv(); !chosen.empty())
    return find_tool(chosen);
  // Versions before 19 crash on valid modules, and LLVM 22 does not read the bitcode of later ones than itself.
  const std::string unpacked = layout::libexec() / "llvm-spirv/llvm-spirv";
  for (const char *name : {unpacked.c_str(), "llvm-spirv-22", "llvm-spirv-21", "llvm-spirv-20", "llvm-spirv-19"})
    if (std::string path = find_tool(name); !path.empty())
      return path;
  return "";
}

std::string find_spirv_validator() { return find_tool("spirv-val"); }

std::string spirv_versions() {
  const bool can_compile = has_compiler() && !find_spirv_translator().empty();
  return can_compile ? "SPIR-V_1.0 SPIR-V_1.1 SPIR-V_1.2 SPIR-V_1.3 SPIR-V_1.4" : "";
}

Outcome<std::vector<SpecConstant>> inspect_spirv(std::string_view spirv) {
  std::vector<uint32_t> words;
  return scan(spirv, {}, words);
}

Outcome<std::string> specialize_spirv(std::string_view spirv, std::span<const SpecConstant> constants) {
  std::vector<uint32_t> words;
  return scan(spirv, constants, words).map([&](const auto &) {
    return std::string(reinterpret_cast<const char *>(words.data()), words.size() * sizeof(uint32_t));
  });
}

} // namespace rvx::compiler
