// Legal when: the function's attributes and metadata are true. The primitives are convergent and never merged, and a
// barrier may read and write all memory, so LLVM's passes keep each where it is. See aliasing.cpp and own_order.cpp.
#include "optimize/optimizer.h"

#include "optimize/aliasing.h"
#include "optimize/own_order.h"
#include "vectorize/vectorize.h"

#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/IPO/GlobalDCE.h>
#include <llvm/Transforms/Scalar/SROA.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

/// A pass builder with its analyses.
struct Optimizer {
  Optimizer(const Machine &machine, bool vectorize_loops = false, bool vectorize_blocks = false,
            KernelAliasAnalysis::Constants constants = KernelAliasAnalysis::Constants::MayBeWritten)
      : builder(machine.llvm, tuning(vectorize_loops, vectorize_blocks)) {
    functions.registerPass([&] { return KernelAliasAnalysis(constants); });
    functions.registerPass([&] {
      AAManager aliasing = builder.buildDefaultAAPipeline();
      aliasing.registerFunctionAnalysis<KernelAliasAnalysis>();
      return aliasing;
    });
    if (vectorize_loops)
      builder.registerVectorizerStartEPCallback(
          [](FunctionPassManager &passes, OptimizationLevel) { passes.addPass(KeepOwnOrder()); });
    builder.registerModuleAnalyses(modules);
    builder.registerCGSCCAnalyses(components);
    builder.registerFunctionAnalyses(functions);
    builder.registerLoopAnalyses(loops);
    builder.crossRegisterProxies(loops, functions, components, modules);
  }

  static PipelineTuningOptions tuning(bool vectorize_loops, bool vectorize_blocks) {
    PipelineTuningOptions options;
    options.LoopVectorization = options.LoopInterleaving = vectorize_loops;
    options.SLPVectorization = vectorize_blocks;
    options.CallGraphProfile = false;
    return options;
  }

  PassBuilder builder;
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
};

void optimize_chunks(Function &function, const Machine &machine) {
  Optimizer optimizer(machine, function.getFnAttribute(lanes_attribute).getValueAsString() == wants_loop_vectorizer);
  ModulePassManager passes = optimizer.builder.buildPerModuleDefaultPipeline(OptimizationLevel::O3);
  // Unrolled rows each compute their addresses afresh, where one addition would do.
  cantFail(optimizer.builder.parsePassPipeline(passes, "function(slsr,early-cse,nary-reassociate,early-cse,dce)"));
  passes.run(*function.getParent(), optimizer.modules);
  finish_chunk_function(function);
}

} // namespace

void promote_variables(Module &module, const Machine &machine) {
  Optimizer optimizer(machine);
  createModuleToFunctionPassAdaptor(SROAPass(SROAOptions::ModifyCFG)).run(module, optimizer.modules);
}

void optimize_item(Module &module, const Machine &machine) {
  Optimizer optimizer(machine);
  ModulePassManager passes =
      optimizer.builder.buildModuleSimplificationPipeline(OptimizationLevel::O3, ThinOrFullLTOPhase::None);
  passes.addPass(GlobalDCEPass());
  passes.run(module, optimizer.modules);
}

void combine_scalars(Function &function, const Machine &machine) {
  Optimizer optimizer(machine);
  FunctionPassManager passes;
  cantFail(optimizer.builder.parsePassPipeline(passes, "slp-vectorizer,instcombine<no-verify-fixpoint>"));
  passes.run(function, optimizer.functions);
}

void hoist_constant_loads(Function &work_group, const Machine &machine) {
  Optimizer optimizer(machine, false, false, KernelAliasAnalysis::Constants::LieApart);
  FunctionPassManager passes;
  cantFail(optimizer.builder.parsePassPipeline(passes, "sroa,instsimplify,simplifycfg,loop-mssa(licm)"));
  passes.run(work_group, optimizer.functions);
}

void optimize_work_group(Module &module, const Machine &machine, bool with_llvm_vectorizers) {
  for (Function &function : module)
    if (function.hasFnAttribute(lanes_attribute) && function.hasExternalLinkage())
      return optimize_chunks(function, machine);
  Optimizer optimizer(machine, with_llvm_vectorizers, with_llvm_vectorizers);
  optimizer.builder.buildPerModuleDefaultPipeline(OptimizationLevel::O3).run(module, optimizer.modules);
}

} // namespace rvx::compiler
