#pragma once

#include <llvm/Analysis/AliasAnalysis.h>

namespace rvx::compiler {

/// What OpenCL adds to alias analysis: global memory lies apart from the rest, so do `restrict` arguments, and constant
/// memory does not change.
class KernelAliasAnalysis : public llvm::AnalysisInfoMixin<KernelAliasAnalysis> {
public:
  struct Result : llvm::AAResultBase {
    llvm::AliasResult alias(const llvm::MemoryLocation &a, const llvm::MemoryLocation &b, llvm::AAQueryInfo &,
                            const llvm::Instruction *);
    bool invalidate(llvm::Function &, const llvm::PreservedAnalyses &, llvm::FunctionAnalysisManager::Invalidator &) {
      return false;
    }
  };

  Result run(llvm::Function &, llvm::FunctionAnalysisManager &) { return Result(); }

  static inline llvm::AnalysisKey Key;
};

} // namespace rvx::compiler
