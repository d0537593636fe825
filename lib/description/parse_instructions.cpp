#include "parse_instructions.h"

#include "parse_timing.h"
#include "spelling.h"

#include <algorithm>
#include <charconv>

namespace rvx::description {
namespace {

constexpr unsigned instruction_bits = 32, register_field_bits = 5;
constexpr uint32_t opcode_mask = 0x7f;
constexpr const char *example_encoding = "\"0000001 rs2 rs1 000 rd 0001011\"";

/// A word of an encoding.
struct Field {
  std::string word;
  unsigned bits = 0;
  std::optional<Operand> operand;
  bool is_immediate = false;
};

/// The 12 of "imm12"; 0 for any other word.
unsigned immediate_bits(std::string_view word) {
  constexpr std::string_view prefix = "imm";
  unsigned bits = 0;
  const char *end = word.data() + word.size();
  if (!word.starts_with(prefix) || std::from_chars(word.data() + prefix.size(), end, bits).ptr != end)
    return 0;
  return bits <= instruction_bits ? bits : 0;
}

Field read_field(const Table &entry, std::string word) {
  if (word.find_first_not_of("01?_") == std::string::npos) {
    std::erase(word, '_');
    return {word, static_cast<unsigned>(word.size())};
  }
  if (const unsigned bits = immediate_bits(word))
    return {word, bits, {}, true};
  const auto *name = std::ranges::find(operand_names, word);
  if (name == std::end(operand_names))
    entry.refuse("encoding", "the encoding cannot have " + quote(word) +
                                 "; write bits (0, 1, or ? for either), rd, rs1 to rs3, fd, fs1 to fs3, vd, vs1 to "
                                 "vs3, vm, or an immediate with its width, such as imm12");
  const auto operand = static_cast<Operand>(name - operand_names);
  return {word, operand == Operand::Vm ? 1 : register_field_bits, operand};
}

/// Manuals draw an encoding as a row of boxes, so bars and commas part the fields as spaces do.
std::vector<Field> read_fields(const Table &entry) {
  std::string text = lower_case(*entry.text("encoding"));
  std::ranges::replace_if(text, [](char letter) { return letter == ' ' || letter == '|'; }, ',');
  std::vector<Field> fields;
  unsigned bits = 0;
  for (const std::string_view word : split_list(text))
    bits += fields.emplace_back(read_field(entry, std::string(word))).bits;
  if (bits != instruction_bits)
    entry.refuse("encoding", "the encoding has " + std::to_string(bits) +
                                 " bits; write 32, from the highest down, such as " + example_encoding);
  return fields;
}

void read_encoding(const Table &entry, Instruction &instruction) {
  InstructionForm &form = instruction.form;
  unsigned low = instruction_bits;
  for (const Field &field : read_fields(entry)) {
    low -= field.bits;
    if (field.operand && form.has(*field.operand))
      entry.refuse("encoding", "the encoding has " + quote(field.word) + " twice; give one of them another name");
    if (field.operand)
      form.low_bits[static_cast<size_t>(*field.operand)] = low;
    for (unsigned index = 0; index < field.bits && !field.operand; ++index) {
      const uint32_t bit = 1U << (low + field.bits - 1 - index);
      if (field.is_immediate) {
        instruction.immediate_mask |= bit;
      } else if (field.word[index] != '?') {
        form.mask |= bit;
        form.match |= field.word[index] == '1' ? bit : 0;
      }
    }
  }
  // Other endings start an instruction of 16 bits, or of more than 32.
  constexpr uint32_t not_compressed = 0b11, longer = 0b11111;
  if ((form.mask & opcode_mask) != opcode_mask || (form.match & not_compressed) != not_compressed ||
      (form.match & longer) == longer)
    entry.refuse("encoding", "the encoding does not end in the opcode of a 32-bit instruction; end it with 7 fixed "
                             "bits, such as 0001011, 0101011, 1011011 or 1111011, which are left to vendors");
}

void check_registers(const Table &entry, const InstructionForm &form, const Isa &isa) {
  using enum Operand;
  if ((form.has_vectors() || form.has(Vm)) && !isa.has_vectors())
    entry.refuse("encoding", "the encoding names a vector register, which this ISA lacks; add v to the ISA");
  if ((form.has(Fd) || form.has(Fs1) || form.has(Fs2) || form.has(Fs3)) && !isa.has("f"))
    entry.refuse("encoding", "the encoding names a floating-point register, which this ISA lacks; add f to the ISA");
  if (form.has(Rd) + form.has(Fd) + form.has(Vd) > 1)
    entry.refuse("encoding", "the encoding has several destinations; keep one of rd, fd and vd");
}

InstructionClass read_class(const Table &entry, const InstructionForm &form) {
  const std::string usual = form.has_vectors() ? "vector_integer" : "integer";
  const std::string key = lower_case(entry.text("class").value_or(usual));
  const auto *found = std::ranges::find(instruction_class_keys, key);
  if (found == std::end(instruction_class_keys)) {
    const std::string_view near = closest(key, instruction_class_keys);
    entry.refuse("class", "unknown class " + quote(key) + "; write one that [cost.CLASS] takes, such as " +
                              quote(near.empty() ? usual : near));
  }
  const auto kind = static_cast<InstructionClass>(found - instruction_class_keys);
  if (is_vector(kind) != form.has_vectors())
    entry.refuse("class", "the class " + quote(key) + " does not suit an instruction " +
                              (form.has_vectors() ? "with" : "without") + " vector registers; write one such as " +
                              quote(usual));
  return kind;
}

Instruction read_instruction(const Table &entry, const Device &device) {
  entry.require("name", "\"acme_dot\"");
  entry.require("encoding", example_encoding);
  entry.require("model", "\"models.c\"");
  Instruction instruction{*entry.text("name"), entry.path("model", Table::PathKind::File)};
  if (!is_identifier(instruction.name))
    entry.refuse("name", quote(instruction.name) + " cannot name a C function; write the name that its model has");
  // The path goes into an #include, which has no way to escape these.
  if (instruction.model.string().find_first_of("\"\r\n") != std::string::npos)
    entry.refuse("model", "a model's path cannot have a double quote or a line end in it; move or rename the file");
  read_encoding(entry, instruction);
  check_registers(entry, instruction.form, device.isa);
  instruction.form.accumulates = entry.flag("accumulates").value_or(false);
  instruction.form.kind = read_class(entry, instruction.form);
  instruction.form.cost = read_cost(entry, device.timing);
  return instruction;
}

} // namespace

void read_instructions(const Table &table, Device &device) {
  for (const Table &entry :
       table.tables("instruction", {"name", "encoding", "model", "accumulates", "class", "latency", "occupancy"})) {
    if (device.instructions.size() == most_instructions)
      entry.refuse("name", "there are too many instructions; keep to " + std::to_string(most_instructions));
    Instruction instruction = read_instruction(entry, device);
    for (const Instruction &other : device.instructions)
      if (((other.form.match ^ instruction.form.match) & other.form.mask & instruction.form.mask) == 0)
        entry.refuse("encoding", "some words would be both " + quote(other.name) + " and " + quote(instruction.name) +
                                     "; make a fixed bit of their encodings differ");
    device.instructions.push_back(std::move(instruction));
  }
}

} // namespace rvx::description
