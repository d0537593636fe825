// The part of the emulator that depends on a description. lib/kernel/vendor/rvx/emulator.h has the rest.
#include "rvx/description/instruction.h"

#include <set>
#include <sstream>

namespace rvx::description {

std::string emulator_source(std::span<const Instruction> instructions) {
  if (instructions.empty())
    return "";
  std::ostringstream out;
  out.imbue(std::locale::classic());
  out << "#include <rvx/device.h>\n";
  std::set<std::filesystem::path> included;
  for (const Instruction &instruction : instructions)
    if (included.insert(instruction.model.lexically_normal()).second)
      out << "#include \"" << instruction.model.string() << "\"\n";

  for (const Instruction &instruction : instructions)
    out << "_Static_assert(_Generic(" << instruction.name << ", void (*)(struct rvx_instruction *): 1, default: 0), \""
        << "a model must be declared as void " << instruction.name << "(struct rvx_instruction *)\");\n";
  out << "#define RVX_INSTRUCTIONS";
  for (const Instruction &instruction : instructions) {
    out << " \\\n  {.model = " << instruction.name << ", .match = " << instruction.form.match
        << "u, .mask = " << instruction.form.mask << "u, .immediate_mask = " << instruction.immediate_mask << "u";
    for (size_t operand = 0; operand < std::size(operand_names); ++operand)
      if (const unsigned low = instruction.form.low_bits[operand])
        out << ", ." << operand_names[operand] << " = " << low;
    out << "},";
  }
  out << "\n#include <rvx/emulator.h>\n";
  return out.str();
}

} // namespace rvx::description
