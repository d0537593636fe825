#include "codegen/disassemble.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/MC/MCAsmInfo.h>
#include <llvm/MC/MCContext.h>
#include <llvm/MC/MCDisassembler/MCDisassembler.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstPrinter.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCRegisterInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Support/TargetSelect.h>

#include <map>

using namespace llvm;

namespace rvx::compiler {
namespace {

constexpr uint64_t shortest_instruction_bytes = 2;

/// LLVM's disassembler and printer, with all that they refer to.
class Decoder {
public:
  Decoder(const llvm::Target &target, const Triple &triple, const std::string &features)
      : registers_(target.createMCRegInfo(triple)), syntax_(target.createMCAsmInfo(*registers_, triple, {})),
        processor_(target.createMCSubtargetInfo(triple, "", features)), opcodes_(target.createMCInstrInfo()),
        context_(triple, syntax_.get(), registers_.get(), processor_.get()),
        disassembler_(target.createMCDisassembler(*processor_, context_)),
        printer_(target.createMCInstPrinter(triple, 0, *syntax_, *opcodes_, *registers_)) {
    printer_->setPrintBranchImmAsAddress(true);
  }

  /// The text of the first instruction, which it takes off `code`.
  std::string take_instruction(ArrayRef<uint8_t> &code, uint64_t address) const {
    MCInst instruction;
    uint64_t size = 0;
    const bool is_known = disassembler_->getInstruction(instruction, size, code, address, nulls());
    const ArrayRef<uint8_t> bytes = code.take_front(std::max(size, shortest_instruction_bytes));
    code = code.drop_front(bytes.size());
    if (!is_known)
      return ".insn 0x" + toHex(to_vector(reverse(bytes)), true);
    std::string text;
    raw_string_ostream stream(text);
    printer_->printInst(&instruction, address, "", *processor_, stream);
    std::ranges::replace(text, '\t', ' ');
    return StringRef(text).trim().str();
  }

private:
  const std::unique_ptr<MCRegisterInfo> registers_;
  const std::unique_ptr<MCAsmInfo> syntax_;
  const std::unique_ptr<MCSubtargetInfo> processor_;
  const std::unique_ptr<MCInstrInfo> opcodes_;
  MCContext context_;
  const std::unique_ptr<MCDisassembler> disassembler_;
  const std::unique_ptr<MCInstPrinter> printer_;
};

std::map<uint64_t, std::string> functions_by_address(const object::ObjectFile &file) {
  std::map<uint64_t, std::string> functions;
  for (const object::SymbolRef &symbol : file.symbols()) {
    const auto address = expectedToOptional(symbol.getAddress());
    const auto name = expectedToOptional(symbol.getName());
    if (address && name && expectedToOptional(symbol.getType()) == object::SymbolRef::ST_Function)
      functions[*address] = name->str();
  }
  return functions;
}

} // namespace

Expected<Disassembly> disassemble_elf(StringRef elf) {
  auto file = object::ObjectFile::createELFObjectFile(MemoryBufferRef(elf, "kernel"));
  if (!file)
    return file.takeError();
  const Triple triple = (*file)->makeTriple();
  if (!triple.isRISCV())
    return createStringError("the file holds no RISC-V code");
  auto features = (*file)->getFeatures();
  if (!features)
    return features.takeError();

  LLVMInitializeRISCVTargetInfo();
  LLVMInitializeRISCVTargetMC();
  LLVMInitializeRISCVDisassembler();
  std::string problem;
  const llvm::Target *target = TargetRegistry::lookupTarget(triple, problem);
  if (!target)
    return createStringError(problem);
  const Decoder decoder(*target, triple, features->getString());

  std::map<uint64_t, std::string> functions = functions_by_address(**file);
  Disassembly instructions;
  for (const object::SectionRef &section : (*file)->sections()) {
    if (!section.isText())
      continue;
    auto contents = section.getContents();
    if (!contents)
      return contents.takeError();
    for (ArrayRef<uint8_t> code = arrayRefFromStringRef(*contents); !code.empty();) {
      const uint64_t address = section.getAddress() + contents->size() - code.size();
      instructions.push_back({address, decoder.take_instruction(code, address), std::move(functions[address])});
    }
  }
  return instructions;
}

} // namespace rvx::compiler
