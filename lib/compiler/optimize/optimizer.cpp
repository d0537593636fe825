// Legal when: the function's attributes and metadata are true. The primitives are convergent and never merged, and a
// barrier may read and write all memory, so LLVM's passes keep each where it is. See aliasing.cpp and
// program_order.cpp.
#include "optimize/optimizer.h"

#include "attributes.h"
#include "optimize/llvm_passes.h"
#include "optimize/loop_guards.h"
#include "optimize/program_order.h"

#include <llvm/Transforms/IPO/GlobalDCE.h>
#include <llvm/Transforms/Scalar/InstSimplifyPass.h>
#include <llvm/Transforms/Utils/LCSSA.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

PipelineTuningOptions tuning(LlvmVectorizers vectorizers) {
  PipelineTuningOptions options;
  options.LoopVectorization = options.LoopInterleaving = vectorizers.loops;
  options.SLPVectorization = vectorizers.blocks;
  options.CallGraphProfile = false;
  return options;
}

struct KeepProgramOrder : PassInfoMixin<KeepProgramOrder> {
  PreservedAnalyses run(Function &function, FunctionAnalysisManager &analyses) {
    return keep_program_order(function, analyses) ? PreservedAnalyses::allInSet<CFGAnalyses>()
                                                  : PreservedAnalyses::all();
  }
};

/// One of our passes that LLVM's pipeline runs on the code of chunks.
template <bool (*transform)(Function &, FunctionAnalysisManager &)>
struct OnChunks : PassInfoMixin<OnChunks<transform>> {
  PreservedAnalyses run(Function &function, FunctionAnalysisManager &analyses) {
    return function.hasFnAttribute(lanes_attribute) && transform(function, analyses) ? PreservedAnalyses::none()
                                                                                     : PreservedAnalyses::all();
  }
};

/// By now what is invariant has left the loops, and they are not yet unrolled in part.
void add_passes_for_guards(FunctionPassManager &passes, OptimizationLevel) {
  passes.addPass(LoopSimplifyPass());
  passes.addPass(LCSSAPass());
  passes.addPass(OnChunks<unroll_decided_loops>());
  passes.addPass(OnChunks<hoist_guards>());
  // LLVM next merges the blocks, for which the conditions must have been folded.
  passes.addPass(InstSimplifyPass());
}

} // namespace

LlvmPasses::LlvmPasses(const Machine &machine, PassRunner &runner, LlvmVectorizers vectorizers,
                       KernelAliasAnalysis::Constants constants)
    : builder(machine.llvm, tuning(vectorizers), std::nullopt, &callbacks) {
  runner.instrument(callbacks);
  callbacks.addClassToPassName(KeepProgramOrder::name(), "keep-program-order");
  callbacks.addClassToPassName(OnChunks<unroll_decided_loops>::name(), "unroll-decided-loops");
  callbacks.addClassToPassName(OnChunks<hoist_guards>::name(), "hoist-guards");
  callbacks.addClassToPassName(OnChunks<overlap_iterations>::name(), "overlap-iterations");
  functions.registerPass([&] { return KernelAliasAnalysis(constants); });
  functions.registerPass([&] {
    AAManager aliasing = builder.buildDefaultAAPipeline();
    aliasing.registerFunctionAnalysis<KernelAliasAnalysis>();
    return aliasing;
  });
  if (vectorizers.loops)
    builder.registerVectorizerStartEPCallback(
        [](FunctionPassManager &passes, OptimizationLevel) { passes.addPass(KeepProgramOrder()); });
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
}

void optimize_item(Module &module, const Machine &machine, PassRunner &runner) {
  LlvmPasses llvm(machine, runner);
  ModulePassManager passes =
      llvm.builder.buildModuleSimplificationPipeline(OptimizationLevel::O3, ThinOrFullLTOPhase::None);
  passes.addPass(GlobalDCEPass());
  passes.run(module, llvm.modules);
}

void hoist_constant_loads(Function &work_group, const Machine &machine, PassRunner &runner) {
  LlvmPasses llvm(machine, runner, {}, KernelAliasAnalysis::Constants::NeverAlias);
  FunctionPassManager passes;
  cantFail(llvm.builder.parsePassPipeline(passes, "sroa,instsimplify,simplifycfg,loop-mssa(licm)"));
  passes.run(work_group, llvm.functions);
}

void optimize_work_group(Module &module, const Machine &machine, PassRunner &runner, LlvmVectorizers vectorizers) {
  LlvmPasses llvm(machine, runner, vectorizers);
  llvm.builder.registerScalarOptimizerLateEPCallback(add_passes_for_guards);
  llvm.builder.registerVectorizerStartEPCallback(
      [](FunctionPassManager &passes, OptimizationLevel) { passes.addPass(OnChunks<overlap_iterations>()); });
  llvm.builder.buildPerModuleDefaultPipeline(OptimizationLevel::O3).run(module, llvm.modules);
}

} // namespace rvx::compiler
