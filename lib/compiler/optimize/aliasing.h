#pragma once

#include <llvm/Analysis/AliasAnalysis.h>

namespace rvx::compiler {

/// What OpenCL adds to alias analysis: global memory never overlaps local or private memory, and a `restrict` argument
/// overlaps no other.
class KernelAliasAnalysis : public llvm::AnalysisInfoMixin<KernelAliasAnalysis> {
public:
  /// Whether `constant` pointers are taken to overlap no others. Only hoist_constant_loads may ask for that.
  enum class Constants { MayBeWritten, NeverAlias };

  explicit KernelAliasAnalysis(Constants constants) : constants(constants) {}

  struct Result : llvm::AAResultBase {
    explicit Result(Constants constants) : constants(constants) {}
    llvm::AliasResult alias(const llvm::MemoryLocation &a, const llvm::MemoryLocation &b, llvm::AAQueryInfo &,
                            const llvm::Instruction *);
    bool invalidate(llvm::Function &, const llvm::PreservedAnalyses &, llvm::FunctionAnalysisManager::Invalidator &) {
      return false;
    }

    Constants constants;
  };

  Result run(llvm::Function &, llvm::FunctionAnalysisManager &) { return Result(constants); }

  static inline llvm::AnalysisKey Key;

private:
  Constants constants;
};

/// Whether these are two pointer arguments, of which at least one is `restrict`.
bool are_restricted(const llvm::Value &first, const llvm::Value &second);

/// Whether `item` reads `constant` arguments, and never after a write to global memory or an atomic operation.
bool reads_constants_first(llvm::Function &item);
void print_constant_reads(llvm::raw_ostream &out, llvm::Function &item);

/// If `item` has a barrier or a sub-group primitive, removes the alias metadata, which is true only while one work-item
/// runs without a break.
void forget_aliasing_across_barriers(llvm::Function &item);

} // namespace rvx::compiler
