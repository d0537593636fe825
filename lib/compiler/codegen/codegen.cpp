#include "codegen/codegen.h"

#include "codegen/elf.h"
#include "codegen/reschedule.h"
#include "codegen/source_files.h"
#include "ir/large_code.h"
#include "ir/primitives.h"
#include "rvx/support/files.h"
#include "rvx/support/layout.h"

#include <llvm/ADT/ScopeExit.h>
#include <llvm/Analysis/RuntimeLibcallInfo.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/CodeGen/MachineFrameInfo.h>
#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/MachineModuleInfo.h>
#include <llvm/CodeGen/Passes.h>
#include <llvm/CodeGen/TargetFrameLowering.h>
#include <llvm/CodeGen/TargetPassConfig.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/TargetParser/RISCVTargetParser.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

struct ErrorCollector : DiagnosticHandler {
  explicit ErrorCollector(std::string &log) : log(log) {}

  bool handleDiagnostics(const DiagnosticInfo &diagnostic) override {
    if (diagnostic.getSeverity() == DS_Error) {
      raw_string_ostream stream(log);
      DiagnosticPrinterRawOStream printer(stream);
      diagnostic.print(printer);
      stream << '\n';
    }
    return true;
  }

  std::string &log;
};

/// An upper bound for a function's frame. LLVM's own figure leaves out the slots of vector registers, and what
/// realigning the stack may skip.
uint64_t frame_bytes(const MachineFrameInfo &frame, const Machine &machine) {
  // A slot's size is given for each unit of vscale. It takes at least one register, and LLVM may pad it.
  constexpr uint64_t register_bytes = RISCV::RVVBitsPerBlock / 8, max_padding_bytes = 16;
  uint64_t bytes = frame.getStackSize() + 2 * frame.getMaxAlign().value();
  const uint64_t vscale = machine.vlen / RISCV::RVVBitsPerBlock;
  for (int object = 0; object < frame.getObjectIndexEnd(); ++object)
    if (frame.getStackID(object) == TargetStackID::ScalableVector && !frame.isDeadObjectIndex(object))
      bytes += (std::max<uint64_t>(frame.getObjectSize(object), register_bytes) + max_padding_bytes) * vscale;
  return bytes;
}

/// The device has no library for 128-bit arithmetic, which a literal such as 1ULL asks for, so LLVM has to expand it
/// inline. LLD resets LLVM's options at each link, so they are set for each module.
void expand_wide_integers() {
  for (const StringRef name : {"expand-div-rem-bits", "expand-fp-convert-bits"}) {
    cl::Option *option = cl::getRegisteredOptions().lookup(name);
    assert(option && "this version of LLVM has renamed the option");
    option->addOccurrence(0, name, std::to_string(long_bits));
  }
}

llvm::Error missing_function(StringRef symbol) {
  if (symbol.starts_with("__") && symbol.contains("tf"))
    return createStringError("the kernel computes in long double, which OpenCL C does not have. A literal such as 1.0L "
                             "has that type");
  if (symbol.starts_with("__") && symbol.contains("df"))
    return createStringError("the kernel computes in double precision, which this device does not have");
  return createStringError("the kernel needs '" + demangle(symbol) + "', which is not defined for this device");
}

/// A debugger's `break KERNEL` should stop at the kernel's first statement, which lies inside the loops over
/// work-items. LLVM ends the prologue in the entry block, before any argument is in place, unless that block is all
/// prologue.
struct ExtendPrologue : MachineFunctionPass {
  static inline char ID = 0;
  ExtendPrologue() : MachineFunctionPass(ID) {}

  bool runOnMachineFunction(MachineFunction &function) override {
    for (MachineInstr &instruction : function.front()) {
      if (!instruction.isMetaInstruction() && instruction.getDebugLoc() && instruction.getDebugLoc().getLine() != 0)
        break;
      instruction.setFlag(MachineInstr::FrameSetup);
    }
    return true;
  }
};

bool has_masks(const Function &function) {
  const auto is_mask = [](const Value *value) {
    return value->getType()->isVectorTy() && value->getType()->isIntOrIntVectorTy(1);
  };
  return any_of(instructions(function),
                [&](const Instruction &each) { return any_of(each.operand_values(), is_mask); });
}

struct MachineCode {
  std::string bytes;
  uint64_t stack_bytes = 0; ///< all frames together, which is enough for any calls but recursive ones
};

/// An object file, or its assembly text. It changes `module`.
Expected<MachineCode> generate_code(Module &module, const Machine &machine, CodeGenFileType type,
                                    bool schedules = true) {
  assert(module.getTargetTriple().isRISCV() && "retarget must run before code generation");
  LLVMContext &context = module.getContext();
  std::string log;
  const scope_exit restore(
      [&, previous = context.getDiagnosticHandler()]() mutable { context.setDiagnosticHandler(std::move(previous)); });
  context.setDiagnosticHandler(std::make_unique<ErrorCollector>(log));

  expand_wide_integers();
  // As addPassesToEmitFile does, but keeping the machine functions for their frames.
  TargetMachine &target = *machine.llvm;
  SmallString<0> bytes;
  raw_svector_ostream stream(bytes);
  MachineCode code;
  {
    legacy::PassManager passes;
    passes.add(new TargetLibraryInfoWrapperPass(target.getTargetTriple()));
    passes.add(new RuntimeLibraryInfoWrapper(target.getTargetTriple(), target.Options.ExceptionModel,
                                             target.Options.FloatABIType, target.Options.EABIVersion, machine.abi));
    passes.add(createTargetTransformInfoWrapperPass(target.getTargetIRAnalysis()));
    TargetPassConfig *configuration = target.createPassConfig(passes);
    configuration->setDisableVerify(true);
    // LLVM 22 reassociates a chain of masked additions or multiplications even if their masks differ.
    if (any_of(module, has_masks))
      configuration->disablePass(&MachineCombinerID);
    // These passes would take time out of proportion to the code.
    for (Function &function : module)
      if (has_deep_nest(function))
        function.addFnAttr(Attribute::OptimizeNone);
    if (any_of(module, has_large_loop))
      configuration->disablePass(&EarlyMachineLICMID);
    if (!schedules || any_of(module, has_long_block)) {
      configuration->disablePass(&MachineSchedulerID);
    } else if (machine.optimizes && !machine.cpu.empty()) {
      configuration->insertPass(&MachineSchedulerID, create_rescheduler(Registers::Virtual));
      configuration->insertPass(&PostMachineSchedulerID, create_rescheduler(Registers::Allocated));
    }
    auto *functions = new MachineModuleInfoWrapperPass(&target);
    passes.add(configuration);
    passes.add(functions);
    if (configuration->addISelPasses())
      return createStringError("LLVM cannot select instructions for this device");
    configuration->addMachinePasses();
    configuration->setInitialized();
    if (machine.is_debug)
      passes.add(new ExtendPrologue);
    if (target.addAsmPrinter(passes, stream, nullptr, type, functions->getMMI().getContext()))
      return createStringError("LLVM cannot write code for this device");
    passes.run(module);
    for (const Function &function : module)
      if (const MachineFunction *lowered = functions->getMMI().getMachineFunction(function))
        code.stack_bytes += frame_bytes(lowered->getFrameInfo(), machine);
  }
  if (!log.empty())
    return createStringError(log);
  code.bytes = bytes.str();
  return code;
}

/// Whether a block loads enough vectors to fill the registers twice.
bool has_many_vector_loads(const Function &function, uint64_t register_file_bytes) {
  return any_of(function, [&](const BasicBlock &block) {
    uint64_t bytes = 0;
    for (const Instruction &instruction : block)
      if (isa<LoadInst>(instruction) && isa<FixedVectorType>(instruction.getType()))
        bytes += function.getDataLayout().getTypeStoreSize(instruction.getType());
    return bytes >= 2 * register_file_bytes;
  });
}

/// To hide their latency, the machine scheduler may move all loads of such a block to its top, although each must then
/// be spilled. So if the code in its own order needs much less stack, that is taken.
Expected<MachineCode> generate_kernel_code(Module &module, const Machine &machine, CodeGenFileType type) {
  constexpr uint64_t vector_registers = 32;
  const uint64_t file_bytes = vector_registers * machine.vlen / 8;
  if (file_bytes == 0 || none_of(module, [&](const Function &each) { return has_many_vector_loads(each, file_bytes); }))
    return generate_code(module, machine, type);
  auto scheduled = generate_code(*CloneModule(module), machine, type);
  if (!scheduled || scheduled->stack_bytes < 2 * file_bytes)
    return scheduled;
  auto in_order = generate_code(module, machine, type, false);
  if (in_order && in_order->stack_bytes + 2 * file_bytes > scheduled->stack_bytes)
    return scheduled;
  return in_order;
}

/// The object file of the run-time helpers, such as memcpy, that `object` calls; empty if it calls none.
Expected<MachineCode> generate_helpers(StringRef object, LLVMContext &context, const Machine &machine,
                                       PassRunner &passes) {
  auto needed = undefined_symbols(object);
  if (!needed)
    return needed.takeError();
  if (needed->empty())
    return MachineCode{};
  const auto bitcode = read_file(layout::share() / "runtime.bc");
  if (!bitcode)
    return createStringError(bitcode.error());

  // Code for a helper may itself call another.
  for (;;) {
    auto module = parseBitcodeFile(MemoryBufferRef(*bitcode, "runtime.bc"), context);
    if (!module)
      return module.takeError();
    for (const std::string &symbol : *needed)
      if (const Function *helper = (*module)->getFunction(symbol); !helper || helper->isDeclaration())
        return missing_function(symbol);
    for (GlobalValue &value : (*module)->global_values())
      if (!value.isDeclaration() && !value.hasAppendingLinkage()) {
        const bool is_needed = is_contained(*needed, value.getName());
        value.setLinkage(is_needed ? GlobalValue::ExternalLinkage : GlobalValue::InternalLinkage);
        value.setVisibility(is_needed ? GlobalValue::HiddenVisibility : GlobalValue::DefaultVisibility);
      }
    passes.run(**module, "prepare-helpers");
    if (passes.has_failed())
      return passes.take_error();
    auto code = generate_code(**module, machine, CodeGenFileType::ObjectFile);
    if (!code)
      return code;
    auto more = undefined_symbols(code->bytes);
    if (!more)
      return more.takeError();
    if (more->empty())
      return code;
    append_range(*needed, *more);
  }
}

} // namespace

llvm::Error compile_and_link(Module &module, const Machine &machine, PassRunner &passes, bool with_assembly,
                             KernelArtifacts &artifacts) {
  const FileChecksums checksums = distinguish_files(module);
  if (with_assembly) {
    auto assembly = generate_kernel_code(*CloneModule(module), machine, CodeGenFileType::AssemblyFile);
    if (!assembly)
      return assembly.takeError();
    artifacts.assembly = std::move(assembly->bytes);
  }
  auto object = generate_kernel_code(module, machine, CodeGenFileType::ObjectFile);
  if (!object)
    return object.takeError();
  auto helpers = generate_helpers(object->bytes, module.getContext(), machine, passes);
  if (!helpers)
    return helpers.takeError();
  auto elf = link_objects({object->bytes, helpers->bytes});
  if (!elf)
    return elf.takeError();
  artifacts.object = std::move(object->bytes);
  artifacts.code.elf = std::move(*elf);
  artifacts.code.stack_bytes = object->stack_bytes + helpers->stack_bytes;
  if (llvm::Error error = read_line_table(artifacts.code))
    return error;
  identify_files(artifacts.code, checksums);
  return llvm::Error::success();
}

} // namespace rvx::compiler
