#include "embed/stages.h"
#include "rvx/support/layout.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/SourceMgr.h>

namespace rvx::offload {
using namespace llvm;
namespace {

/// The C function for an intrinsic that RISC-V has no instruction for, without its suffix; else empty.
StringRef c_name(const Function &function) {
  static constexpr StringLiteral names[] = {
      "sin",   "cos", "tan",  "asin",  "acos", "atan",  "atan2", "sinh",   "cosh",   "tanh",    "exp",      "exp2",
      "exp10", "log", "log2", "log10", "pow",  "ldexp", "lrint", "llrint", "lround", "llround", "nearbyint"};
  if (!function.isIntrinsic() || function.arg_empty())
    return {};
  const StringRef name = Intrinsic::getBaseName(function.getIntrinsicID()).drop_front(strlen("llvm."));
  const Type *type = function.getArg(0)->getType();
  return is_contained(names, name) && (type->isFloatTy() || type->isDoubleTy()) ? name : StringRef();
}

/// Turns pow(x, 2) into x * x, as C++ programmers expect their compiler to.
void multiply_for_squares(Module &module) {
  for (const StringRef name : {"llvm.pow.f32", "llvm.pow.f64"})
    for (CallBase *call : calls_of(module, name))
      if (const auto *power = dyn_cast<ConstantFP>(call->getArgOperand(1)); power && power->isExactlyValue(2)) {
        call->replaceAllUsesWith(IRBuilder<>(call).CreateFMul(call->getArgOperand(0), call->getArgOperand(0)));
        call->eraseFromParent();
      }
}

/// Turns math intrinsics into calls of our C library, and so of OpenCL's built-ins, which are inlined and vectorised.
/// An intrinsic would become one library call for each lane.
void call_c_for_intrinsics(Module &module) {
  for (Function &function : make_early_inc_range(module))
    if (const StringRef name = c_name(function); !name.empty()) {
      const bool is_float = function.getArg(0)->getType()->isFloatTy();
      function.replaceAllUsesWith(
          module.getOrInsertFunction((name + (is_float ? "f" : "")).str(), function.getFunctionType()).getCallee());
      function.eraseFromParent();
    }
}

} // namespace

Result<> link_c_library(Module &module) {
  multiply_for_squares(module);
  call_c_for_intrinsics(module);
  const std::filesystem::path path = layout::share() / "c++/c_library.bc";
  SMDiagnostic problem;
  std::unique_ptr<Module> library = getLazyIRFileModule(path.string(), problem, module.getContext());
  if (!library)
    return failure("error: cannot read " + path.string() + ": " + problem.getMessage().str() + "\n");
  for (Function &function : *library)
    if (function.isDeclaration())
      function.addFnAttr(builtin_attribute);
  // These flags only describe how each was compiled, and would have to agree.
  for (Module *each : {library.get(), &module})
    if (NamedMDNode *flags = each->getModuleFlagsMetadata())
      flags->eraseFromParent();
  module.addModuleFlag(Module::Warning, "Debug Info Version", DEBUG_METADATA_VERSION);
  if (Linker::linkModules(module, std::move(library), Linker::LinkOnlyNeeded))
    return failure("error: cannot link the device's C library\n");
  return {};
}

} // namespace rvx::offload
