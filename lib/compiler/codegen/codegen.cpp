#include "codegen/codegen.h"

#include "codegen/elf.h"
#include "optimize/optimizer.h"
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
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/TargetParser/RISCVTargetParser.h>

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

/// LLVM's own figure leaves out the slots of vector registers, and what realigning the stack may skip.
uint64_t frame_bytes(const MachineFrameInfo &frame, const Machine &machine) {
  uint64_t bytes = frame.getStackSize() + 2 * frame.getMaxAlign().value();
  const uint64_t vscale = machine.vlen / RISCV::RVVBitsPerBlock;
  for (int object = 0; object < frame.getObjectIndexEnd(); ++object)
    if (frame.getStackID(object) == TargetStackID::ScalableVector && !frame.isDeadObjectIndex(object))
      bytes += (std::max<uint64_t>(frame.getObjectSize(object), 8) + 16) * vscale;
  return bytes;
}

/// The device has no library for 128-bit arithmetic, which a literal such as 1ULL asks for, so LLVM has to spell it
/// out. LLD resets LLVM's options at each link, so they are set for each module.
void expand_wide_integers() {
  for (const StringRef name : {"expand-div-rem-bits", "expand-fp-convert-bits"})
    cl::getRegisteredOptions().lookup(name)->addOccurrence(0, name, "64");
}

/// LLVM would call a library to check a signed product of more than 64 bits. One of twice the width shows the overflow.
void expand_checked_products(Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    auto *call = dyn_cast<WithOverflowInst>(&instruction);
    if (!call || call->getIntrinsicID() != Intrinsic::smul_with_overflow ||
        call->getLHS()->getType()->getScalarSizeInBits() <= 64)
      continue;
    IRBuilder<> builder(call);
    Type *type = call->getLHS()->getType(), *wide = type->getWithNewBitWidth(2 * type->getScalarSizeInBits());
    Value *left = builder.CreateSExt(call->getLHS(), wide), *right = builder.CreateSExt(call->getRHS(), wide);
    Value *exact = builder.CreateMul(left, right), *product = builder.CreateTrunc(exact, type);
    Value *overflows = builder.CreateICmpNE(builder.CreateSExt(product, wide), exact);
    Value *result = builder.CreateInsertValue(PoisonValue::get(call->getType()), product, 0);
    call->replaceAllUsesWith(builder.CreateInsertValue(result, overflows, 1));
    call->eraseFromParent();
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

/// LLVM's loop vectoriser masks a loop's tail by 64-bit counts, which it cannot compile without 64-bit elements.
void narrow_tail_masks(Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    auto *mask = dyn_cast<IntrinsicInst>(&instruction);
    if (!mask || mask->getIntrinsicID() != Intrinsic::get_active_lane_mask ||
        !mask->getArgOperand(0)->getType()->isIntegerTy(64))
      continue;
    IRBuilder<> builder(mask);
    Value *left = builder.CreateBinaryIntrinsic(Intrinsic::usub_sat, mask->getArgOperand(1), mask->getArgOperand(0));
    left = builder.CreateBinaryIntrinsic(Intrinsic::umin, left, builder.getInt64(UINT32_MAX));
    mask->replaceAllUsesWith(
        builder.CreateIntrinsic(mask->getType(), mask->getIntrinsicID(),
                                {builder.getInt32(0), builder.CreateTrunc(left, builder.getInt32Ty())}));
    mask->eraseFromParent();
  }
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

} // namespace

Expected<MachineCode> generate_code(Module &module, const Machine &machine, CodeGenFileType type) {
  if (!machine.llvm->getTargetFeatureString().contains("+zve64x"))
    for_each(module, narrow_tail_masks);
  LLVMContext &context = module.getContext();
  std::string log;
  const scope_exit restore(
      [&, previous = context.getDiagnosticHandler()]() mutable { context.setDiagnosticHandler(std::move(previous)); });
  context.setDiagnosticHandler(std::make_unique<ErrorCollector>(log));

  expand_wide_integers();
  for_each(module, expand_checked_products);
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
    // The scheduler moves loads up, and then whole groups of vector registers are spilled.
    if (any_of(module, [](const Function &function) { return function.hasFnAttribute("rvx-lanes"); }))
      configuration->disablePass(&MachineSchedulerID);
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

Expected<MachineCode> generate_helpers(StringRef object, LLVMContext &context, const Machine &machine) {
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
    machine.retarget(**module);
    optimize_work_group(**module, machine, machine.vlen != 0);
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

} // namespace rvx::compiler
