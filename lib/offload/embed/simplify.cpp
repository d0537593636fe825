#include "embed/stages.h"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Scalar/InferAddressSpaces.h>

namespace rvx::offload {
using namespace llvm;
namespace {

/// High enough to inline a loop's body with its accessors and nested lambdas, yet low enough to stop exponential
/// growth.
constexpr StringLiteral inline_threshold = "20000";

void keep_only(Module &module, ArrayRef<GlobalValue *> entries) {
  module.setModuleInlineAsm("");
  for (GlobalVariable &variable : make_early_inc_range(module.globals()))
    if (variable.hasAppendingLinkage())
      variable.eraseFromParent();
  for (GlobalValue &global : module.global_values()) {
    if (auto *object = dyn_cast<GlobalObject>(&global))
      object->setComdat(nullptr);
    if (!global.isDeclaration()) {
      global.setVisibility(GlobalValue::DefaultVisibility);
      global.setLinkage(GlobalValue::InternalLinkage);
    }
  }
  module.getComdatSymbolTable().clear();
  for (GlobalValue *entry : entries)
    entry->setLinkage(GlobalValue::ExternalLinkage);
  run_passes(module, "globaldce");
}

/// Virtual functions work without type information, whose tables point into the host's C++ library.
void drop_type_information(Module &module) {
  for (GlobalVariable &variable : module.globals())
    if (variable.isDeclaration() && variable.getName().starts_with("_ZTVN10__cxxabiv1"))
      variable.replaceAllUsesWith(Constant::getNullValue(variable.getType()));
}

/// The functions that call `name`, directly or not, are inlined whatever their size.
void force_inlining(Module &module, StringRef name) {
  SmallVector<CallBase *> calls = calls_of(module, name);
  SmallPtrSet<Function *, 16> seen;
  while (!calls.empty())
    if (Function *caller = calls.pop_back_val()->getFunction(); seen.insert(caller).second) {
      caller->removeFnAttr(Attribute::NoInline);
      caller->removeFnAttr(Attribute::OptimizeNone);
      caller->addFnAttr(Attribute::AlwaysInline);
      append_range(calls, calls_of(module, caller->getName()));
    }
}

void prepare(Function &function) {
  for (const StringRef name : {"target-cpu", "target-features", "tune-cpu"})
    function.removeFnAttr(name);
  if (function.isDeclaration())
    return;
  function.setDoesNotThrow();
  function.addFnAttr("function-inline-threshold", inline_threshold);
}

} // namespace

SmallVector<CallBase *> calls_of(Module &module, StringRef function) {
  SmallVector<CallBase *> calls;
  if (Function *callee = module.getFunction(function))
    for (User *user : callee->users())
      if (auto *call = dyn_cast<CallBase>(user); call && call->getCalledOperand() == callee)
        calls.push_back(call);
  return calls;
}

void run_passes(Module &module, StringRef passes) {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  // No pass may bring in a call of a C function, such as puts for printf.
  TargetLibraryInfoImpl library{Triple(module.getTargetTriple())};
  library.disableAllFunctions();
  functions.registerPass([&] { return TargetLibraryAnalysis(library); });
  PassBuilder builder;
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  builder.registerPipelineParsingCallback([](StringRef name, FunctionPassManager &manager, auto) {
    if (name == "infer-from-flat")
      manager.addPass(InferAddressSpacesPass(0));
    return name == "infer-from-flat";
  });
  ModulePassManager manager;
  cantFail(builder.parsePassPipeline(manager, passes));
  manager.run(module, modules);
}

void answer(Module &module, StringRef question, bool value) {
  const SmallVector<CallBase *> calls = calls_of(module, question);
  for (CallBase *call : calls) {
    call->replaceAllUsesWith(ConstantInt::get(call->getType(), value));
    call->eraseFromParent();
  }
  if (!calls.empty())
    run_passes(module, "function(instsimplify,simplifycfg,sroa,instsimplify,adce)");
}

void keep_reached(Module &module, ArrayRef<GlobalValue *> entries) {
  keep_only(module, entries);
  drop_type_information(module);
  run_passes(module, "function(lower-invoke,unreachableblockelim)");
  for (Function &function : module)
    if (!function.isDeclaration())
      function.setPersonalityFn(nullptr);
  run_passes(module, "globaldce");
}

void simplify(Module &module, ArrayRef<GlobalValue *> entries) {
  keep_reached(module, entries);
  for (Function &function : module)
    prepare(function);
  force_inlining(module, shared_state_getter);
  // Loops and index arithmetic stay as the source has them, which is how the device's compiler and fusion read them
  // best.
  run_passes(module, "function(lower-expect,sroa,simplifycfg),always-inline,"
                     "cgscc(devirt<4>(inline,function(sroa,early-cse<memssa>,instsimplify,"
                     "simplifycfg,lower-constant-intrinsics,sroa,adce),function-attrs)),globaldce");
  for (Function &function : module)
    function.removeFnAttr("function-inline-threshold");
}

} // namespace rvx::offload
