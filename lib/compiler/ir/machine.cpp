#include "ir/machine.h"

#include "ir/device_builtins.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/TargetParser/RISCVISAInfo.h>
#include <llvm/TargetParser/RISCVTargetParser.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

const Triple triple("riscv64-unknown-elf");
/// The largest VLEN that RISC-V's vector extension allows.
constexpr unsigned max_vlen = 65536;

const llvm::Target *riscv() {
  static const llvm::Target *const target = [] {
    LLVMInitializeRISCVTargetInfo();
    LLVMInitializeRISCVTarget();
    LLVMInitializeRISCVTargetMC();
    LLVMInitializeRISCVAsmPrinter();
    LLVMInitializeRISCVAsmParser();
    std::string error;
    return TargetRegistry::lookupTarget(triple, error);
  }();
  assert(target && "LLVM was built without RISC-V");
  return target;
}

bool is_vector_extension(StringRef name) {
  return name == "v" || name.starts_with("zv") || name.starts_with("xsfv") || name == "xtheadvdot";
}

TargetMachine *create_machine(const std::string &features, const std::string &abi, bool optimizes) {
  thread_local StringMap<std::unique_ptr<TargetMachine>> machines;
  std::unique_ptr<TargetMachine> &machine = machines[features + " " + abi + (optimizes ? "" : " unoptimised")];
  if (!machine) {
    TargetOptions options;
    options.MCOptions.ABIName = abi;
    options.TrapUnreachable = true;
    options.DebuggerTuning = DebuggerKind::GDB;
    machine.reset(riscv()->createTargetMachine(triple, "generic-rv64", features, options, Reloc::PIC_,
                                               CodeModel::Medium,
                                               optimizes ? CodeGenOptLevel::Default : CodeGenOptLevel::None));
  }
  return machine.get();
}

} // namespace

Expected<Machine> Machine::get(const Target &target, const Variant &variant, bool optimize) {
  auto isa = RISCVISAInfo::parseArchString(target.isa, false);
  if (!isa)
    return createStringError("the device's ISA '" + target.isa + "' is not valid: " + toString(isa.takeError()));
  if ((*isa)->getXLen() != 64)
    return createStringError("the device's ISA '" + target.isa + "' is not a 64-bit one");
  if (target.abi != "lp64" && !(target.abi == "lp64f" && (*isa)->hasExtension("f")) &&
      !(target.abi == "lp64d" && (*isa)->hasExtension("d")))
    return createStringError("the ABI '" + target.abi + "' does not suit the ISA '" + target.isa + "'");
  if (!target.cpu.empty() && !RISCV::parseTuneCPU(target.cpu, true))
    return createStringError("there is no 64-bit processor '" + target.cpu + "' to tune for");

  const bool has_vectors = (*isa)->hasExtension("zve32x") && target.vlen >= RISCV::RVVBitsPerBlock &&
                           variant.vectorize != VectorizeMode::Off && !variant.debug;
  if (has_vectors && (!isPowerOf2_32(target.vlen) || target.vlen < (*isa)->getMinVLen() || target.vlen > max_vlen))
    return createStringError("a VLEN of " + Twine(target.vlen) + " does not suit the ISA '" + target.isa + "'");
  std::vector<std::string> features = (*isa)->toFeatures();
  if (has_vectors)
    features.push_back("+zvl" + std::to_string(target.vlen) + "b");
  else
    erase_if(features, [](StringRef feature) { return is_vector_extension(feature.drop_front()); });
  const bool optimizes = optimize && !variant.debug;
  return Machine{create_machine(join(features, ","), target.abi, optimizes),
                 target.abi,
                 has_vectors ? target.vlen : 0,
                 variant.debug,
                 optimizes,
                 target.cpu};
}

void Machine::retarget(Module &module) const {
  LLVMContext &context = module.getContext();
  module.setTargetTriple(triple);
  module.setDataLayout(llvm->createDataLayout());
  module.setModuleFlag(Module::Error, "target-abi", MDString::get(context, abi));
  for (Function &function : module) {
    function.setCallingConv(CallingConv::C);
    if (function.isDeclaration())
      continue;
    for (const StringRef stale : {"target-cpu", "tune-cpu", "target-features", "min-legal-vector-width"})
      function.removeFnAttr(stale);
    if (const Attribute features = function.getFnAttribute(vector_features_attribute); features.isValid() && vlen == 0)
      function.addFnAttr("target-features", features.getValueAsString());
    // Not "target-cpu", which would bring in all the processor's extensions, whatever the ISA says.
    if (!cpu.empty())
      function.addFnAttr("tune-cpu", cpu);
    function.removeFnAttr(Attribute::VScaleRange);
    if (const unsigned vscale = vlen / RISCV::RVVBitsPerBlock)
      function.addFnAttr(Attribute::getWithVScaleRangeArgs(context, vscale, vscale));
    // There is no C library to call, and a loop that became memcpy would fault without a line.
    function.addFnAttr("no-builtins");
    function.addFnAttr("frame-pointer", is_debug ? "all" : "none");
    function.setDoesNotThrow();
    for (Instruction &instruction : instructions(function))
      if (auto *call = dyn_cast<CallBase>(&instruction))
        call->setCallingConv(CallingConv::C);
  }
}

} // namespace rvx::compiler
