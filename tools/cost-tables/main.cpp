// Writes LLVM's RISC-V scheduling models and extensions as C++ tables for lib/description. It runs when the project is
// built, so that no application has to load LLVM for them.
#include "timing/cores.h"
#include "write_isa_tables.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCInstrInfo.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/TargetParser/RISCVISAInfo.h>
#include <llvm/TargetParser/RISCVTargetParser.h>

extern "C" void LLVMInitializeRISCVTargetInfo();
extern "C" void LLVMInitializeRISCVTargetMC();

namespace rvx::description {
namespace {

constexpr std::string_view representatives[] = {
#define SCALAR(name, key, opcode) opcode,
#define VECTOR(name, key, pseudo, scaling) ("Pseudo" pseudo),
#include "rvx/description/instruction_classes.def"
};

std::string instruction_name(InstructionClass kind, VectorShape shape) {
  constexpr const char *lmul_names[] = {"MF8", "MF4", "MF2", "M1", "M2", "M4", "M8"};
  std::string name;
  for (const char letter : representatives[static_cast<size_t>(kind)])
    name += letter == '%'   ? std::to_string(8 << shape.log2_element_bytes)
            : letter == '@' ? lmul_names[shape.log2_lmul - least_log2_lmul]
            : letter == '#' ? "B" + std::to_string(1 << (3 + shape.log2_element_bytes - shape.log2_lmul))
                            : std::string(1, letter);
  return name;
}

class ModelReader {
public:
  ModelReader(const llvm::MCInstrInfo &instructions, const llvm::MCSubtargetInfo &subtarget)
      : instructions_(instructions), subtarget_(subtarget), model_(subtarget.getSchedModel()),
        pipes_(model_.getNumProcResourceKinds()) {
    for (unsigned opcode = 0; opcode < instructions.getNumOpcodes(); ++opcode)
      opcodes_[instructions.getName(opcode)] = opcode;
    number_pipes();
  }

  bool has_too_many_pipes() const { return pipe_count_ > first_generic_pipe; }

  std::optional<Cost> cost(InstructionClass kind, VectorShape shape) const {
    const std::string name = instruction_name(kind, shape);
    const llvm::MCSchedClassDesc *found = find_class(name + "_E" + std::to_string(8 << shape.log2_element_bytes));
    if (!found && !(found = find_class(name)))
      return {};
    Cost cost{.latency = latency(kind, *found), .micro_ops = std::max<uint32_t>(found->NumMicroOps, 1)};
    const std::vector<PipeUse> uses = pipe_uses(*found);
    std::copy_n(uses.begin(), std::min(uses.size(), cost.uses.size()), cost.uses.begin());
    return cost;
  }

private:
  /// Each unit of a resource is a pipe, and a group of resources stands for all of theirs.
  void number_pipes() {
    for (unsigned index = 1; index < pipes_.size(); ++index)
      if (const auto &resource = *model_.getProcResource(index); !resource.SubUnitsIdxBegin)
        for (unsigned unit = 0; unit < resource.NumUnits; ++unit)
          pipes_[index] |= 1U << (pipe_count_++ % most_pipes);
    for (unsigned index = 1; index < pipes_.size(); ++index)
      if (const auto &group = *model_.getProcResource(index); group.SubUnitsIdxBegin)
        for (unsigned unit = 0; unit < group.NumUnits; ++unit)
          pipes_[index] |= pipes_[group.SubUnitsIdxBegin[unit]];
  }

  const llvm::MCSchedClassDesc *find_class(const std::string &name) const {
    const auto opcode = opcodes_.find(name);
    if (opcode == opcodes_.end())
      return nullptr;
    // A class may have variants for special operands, such as a stride of x0. These registers are ordinary ones.
    constexpr unsigned no_register = 0;
    const llvm::MCInstrDesc &description = instructions_.get(opcode->second);
    llvm::MCInst instruction;
    instruction.setOpcode(opcode->second);
    for (const llvm::MCOperandInfo &operand : description.operands())
      instruction.addOperand(operand.RegClass >= 0 ? llvm::MCOperand::createReg(no_register)
                                                   : llvm::MCOperand::createImm(1));
    unsigned index = description.getSchedClass();
    while (index != 0 && model_.getSchedClassDesc(index)->isVariant())
      index = subtarget_.resolveVariantSchedClass(index, &instruction, &instructions_, model_.getProcessorID());
    const llvm::MCSchedClassDesc *found = model_.getSchedClassDesc(index);
    return index != 0 && found->isValid() ? found : nullptr;
  }

  /// A core with a bypass gives an integer result to the next addition early. What a load gives is often an address,
  /// which has no such bypass.
  uint32_t latency(InstructionClass kind, const llvm::MCSchedClassDesc &found) const {
    if (found.NumWriteLatencyEntries == 0)
      return 1;
    const llvm::MCWriteLatencyEntry &write = *subtarget_.getWriteLatencyEntry(&found, 0);
    const int bypass = kind == InstructionClass::Load
                           ? 0
                           : subtarget_.getReadAdvanceCycles(find_class("ADD"), 0, write.WriteResourceID);
    return std::max(write.Cycles - bypass, 1);
  }

  std::vector<PipeUse> pipe_uses(const llvm::MCSchedClassDesc &found) const {
    std::vector<PipeUse> all, uses;
    for (const auto &use :
         llvm::make_range(subtarget_.getWriteProcResBegin(&found), subtarget_.getWriteProcResEnd(&found)))
      if (use.ReleaseAtCycle > use.AcquireAtCycle)
        all.push_back({pipes_[use.ProcResourceIdx], static_cast<uint32_t>(use.ReleaseAtCycle - use.AcquireAtCycle)});
    // LLVM lists each group that holds a pipe beside the pipe itself.
    std::ranges::sort(all, {}, [](PipeUse use) { return std::pair(std::popcount(use.pipes), use.pipes); });
    for (const PipeUse use : all)
      if (std::ranges::none_of(uses, [&](PipeUse kept) { return (kept.pipes & ~use.pipes) == 0; }))
        uses.push_back(use);
    // Of two that are equally busy, the later pipe does the work and the earlier is a port or a queue before it.
    std::ranges::sort(uses, std::greater{}, [](PipeUse use) {
      return std::pair(static_cast<double>(use.cycles) / std::popcount(use.pipes), -static_cast<int64_t>(use.pipes));
    });
    return uses;
  }

  const llvm::MCInstrInfo &instructions_;
  const llvm::MCSubtargetInfo &subtarget_;
  const llvm::MCSchedModel &model_;
  llvm::StringMap<unsigned> opcodes_;
  std::vector<uint32_t> pipes_; ///< by LLVM's resource
  unsigned pipe_count_ = 0;
};

void write_row(llvm::raw_ostream &out, const ModelReader &reader, InstructionClass kind, VectorShape shape) {
  const std::optional<Cost> cost = reader.cost(kind, shape);
  if (!cost)
    return;
  out << "{InstructionClass{" << static_cast<int>(kind) << "}, {" << shape.log2_element_bytes << ", " << shape.log2_lmul
      << "}, {" << cost->latency << ", " << cost->micro_ops << ", {{";
  for (const PipeUse use : cost->uses)
    if (use.pipes != 0)
      out << "{" << use.pipes << ", " << use.cycles << "}, ";
  out << "}}}}, // " << instruction_name(kind, shape) << "\n";
}

void write_model(llvm::raw_ostream &out, const ModelReader &reader, const llvm::MCSchedModel &model) {
  const unsigned id = model.getProcessorID();
  out << "constexpr CostRow rows_" << id << "[] = {\n";
  for (size_t index = 0; index < instruction_classes; ++index) {
    const auto kind = static_cast<InstructionClass>(index);
    if (!is_vector(kind))
      write_row(out, reader, kind, {});
    for (int size = 0; is_vector(kind) && size < element_sizes; ++size)
      for (int lmul = least_log2_lmul_for(size); lmul <= most_log2_lmul; ++lmul)
        write_row(out, reader, kind, {size, lmul});
  }
  out << "};\nconstexpr SchedulingModel model_" << id << "{" << model.IssueWidth << ", "
      << (model.isOutOfOrder() ? model.MicroOpBufferSize : 0) << ", " << model.MispredictPenalty << ", rows_" << id
      << "};\n";
}

std::string isa_without_versions(const llvm::RISCVISAInfo &isa) {
  std::string text = "rv64";
  for (const auto &[name, version] : isa.getExtensions())
    text += (name.size() > 1 ? "_" : "") + name;
  return text;
}

llvm::Error write_tables(llvm::raw_ostream &out) {
  LLVMInitializeRISCVTargetInfo();
  LLVMInitializeRISCVTargetMC();
  const llvm::Triple triple("riscv64-unknown-elf");
  std::string problem;
  const llvm::Target *target = llvm::TargetRegistry::lookupTarget(triple, problem);
  if (!target)
    return llvm::createStringError(problem);
  const std::unique_ptr<llvm::MCInstrInfo> instructions(target->createMCInstrInfo());

  llvm::SmallVector<llvm::StringRef> names;
  llvm::RISCV::fillValidCPUArchList(names, /*IsRV64=*/true);
  out << "// Written by rvx-cost-tables.\n#include \"isa_tables.h\"\n#include \"timing/cores.h\"\n"
      << "namespace rvx::description {\n";
  write_isa_tables(out);
  std::string processors;
  std::vector<unsigned> written;
  for (const llvm::StringRef name : names) {
    const std::unique_ptr<llvm::MCSubtargetInfo> subtarget(target->createMCSubtargetInfo(triple, name, ""));
    const llvm::MCSchedModel &model = subtarget->getSchedModel();
    const bool has_model = model.hasInstrSchedModel();
    if (has_model && std::ranges::count(written, model.getProcessorID()) == 0) {
      const ModelReader reader(*instructions, *subtarget);
      if (reader.has_too_many_pipes())
        return llvm::createStringError(name + " has more pipes than first_generic_pipe leaves room for");
      write_model(out, reader, model);
      written.push_back(model.getProcessorID());
    }
    auto isa = llvm::RISCVISAInfo::parseArchString(llvm::RISCV::getMArchFromMcpu(name),
                                                   /*EnableExperimentalExtension=*/true);
    if (!isa)
      return isa.takeError();
    const unsigned vlen = (*isa)->getMinVLen();
    llvm::raw_string_ostream(processors) << "{{\"" << name << "\", \"" << isa_without_versions(**isa) << "\", " << vlen
                                         << ", " << (has_model ? "true" : "false") << "}, "
                                         << (subtarget->checkFeatures("+dlen-factor-2") ? vlen / 2 : vlen) << ", "
                                         << (has_model ? "&model_" + std::to_string(model.getProcessorID()) : "nullptr")
                                         << "},\n";
  }
  out << "constexpr Processor processors[] = {\n"
      << processors << "};\nconstinit const std::span<const Processor> llvm_processors = processors;\n}\n";
  return llvm::Error::success();
}

} // namespace
} // namespace rvx::description

int main(int count, char **arguments) {
  if (count != 2) {
    llvm::errs() << "usage: rvx-cost-tables OUTPUT.cpp\n";
    return 2;
  }
  if (llvm::Error error = llvm::writeToOutput(arguments[1], rvx::description::write_tables)) {
    llvm::errs() << "rvx-cost-tables: " << llvm::toString(std::move(error)) << "\n";
    return 1;
  }
}
