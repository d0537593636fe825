// LLVM's pass builder, with its analyses and ours.
#pragma once

#include "optimize/aliasing.h"
#include "optimize/optimizer.h"

#include <llvm/Passes/PassBuilder.h>

namespace rvx::compiler {

struct LlvmPasses {
  LlvmPasses(const Machine &machine, PassRunner &runner, LlvmVectorizers vectorizers = {},
             KernelAliasAnalysis::Constants constants = KernelAliasAnalysis::Constants::MayBeWritten);

  llvm::PassInstrumentationCallbacks callbacks;
  llvm::PassBuilder builder;
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;
};

} // namespace rvx::compiler
