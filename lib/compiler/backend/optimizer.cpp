#include "backend/optimizer.h"

#include "backend/aliasing.h"
#include "vectorize/vectorize.h"

#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/IPO/GlobalDCE.h>
#include <llvm/Transforms/Scalar/SROA.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

void run(Module &module, const Machine &machine, bool vectorize, function_ref<ModulePassManager(PassBuilder &)> build) {
  PipelineTuningOptions tuning;
  tuning.LoopVectorization = tuning.LoopInterleaving = tuning.SLPVectorization = vectorize;
  tuning.CallGraphProfile = false;
  PassBuilder builder(machine.llvm, tuning);
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  functions.registerPass([] { return KernelAliasAnalysis(); });
  functions.registerPass([&] {
    AAManager aliasing = builder.buildDefaultAAPipeline();
    aliasing.registerFunctionAnalysis<KernelAliasAnalysis>();
    return aliasing;
  });
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  build(builder).run(module, modules);
}

} // namespace

void promote_variables(Module &module, const Machine &machine) {
  run(module, machine, false, [](PassBuilder &) {
    ModulePassManager passes;
    passes.addPass(createModuleToFunctionPassAdaptor(SROAPass(SROAOptions::ModifyCFG)));
    return passes;
  });
}

void optimize_item(Module &module, const Machine &machine) {
  run(module, machine, false, [](PassBuilder &builder) {
    ModulePassManager passes =
        builder.buildModuleSimplificationPipeline(OptimizationLevel::O3, ThinOrFullLTOPhase::None);
    passes.addPass(GlobalDCEPass());
    return passes;
  });
}

void optimize_work_group(Module &module, const Machine &machine, bool with_llvm_vectorizers) {
  run(module, machine, with_llvm_vectorizers,
      [](PassBuilder &builder) { return builder.buildPerModuleDefaultPipeline(OptimizationLevel::O3); });
  if (!with_llvm_vectorizers)
    for (Function &function : module)
      restore_mask_tests(function);
}

} // namespace rvx::compiler
