// Keeps the accesses of one work-item in program order when LLVM vectorises the loop over work-items.
//
// `llvm.loop.parallel_accesses` says only that no iteration depends on another. But LLVM then looks for no dependences
// at all, not even within an iteration, and its interleaved groups reorder accesses there: the loads of a record's
// fields are all done at the first of them, and the stores at the last. So in
//
//   a = p[i].x;  q[i].y = 1;  b = p[i].y;
//
// `b` would be loaded before the store, which is wrong if p == q. The vectoriser moves no other access.
//
// Legal when: a loop stays marked parallel only if no store could be reordered in this way with a later access that may
// overlap it. The others are left to LLVM's own analysis and its tests at run time.
#include "optimize/program_order.h"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/LoopIterator.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/DataLayout.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

/// The pointer that the access's address starts from, or null if the access cannot be in an interleaved group.
/// LLVM may assume that an index does not wrap or that a stride is 1, so an address that is not understood can be.
const SCEV *record_base(Instruction &access, const Loop &loop, ScalarEvolution &evolution) {
  const SCEV *address = evolution.getSCEV(getLoadStorePointerOperand(&access));
  const bool is_irregular = SCEVExprContains(address, [&](const SCEV *part) {
    const auto *unknown = dyn_cast<SCEVUnknown>(part);
    return unknown && !isa<PHINode>(unknown->getValue()) && !loop.isLoopInvariant(unknown->getValue());
  });
  if (is_irregular || evolution.isLoopInvariant(address, &loop))
    return nullptr;
  PredicatedScalarEvolution assuming(evolution, const_cast<Loop &>(loop));
  if (const SCEVAddRecExpr *recurrence = assuming.getAsAddRec(getLoadStorePointerOperand(&access)))
    if (const auto *step = dyn_cast<SCEVConstant>(recurrence->getStepRecurrence(evolution));
        step && step->getAPInt().abs() == access.getDataLayout().getTypeAllocSize(getLoadStoreType(&access)))
      return nullptr;
  return evolution.getPointerBase(address);
}

bool may_be_reordered(Loop &loop, const LoopInfo &loops, ScalarEvolution &evolution, AAResults &aliasing) {
  SmallVector<std::pair<Instruction *, const SCEV *>> accesses;
  DenseMap<const SCEV *, size_t> first_load, last_store;
  LoopBlocksRPO blocks(&loop);
  blocks.perform(&loops);
  for (BasicBlock *block : blocks)
    for (Instruction &access : *block) {
      if (!isa<LoadInst, StoreInst>(access))
        continue;
      const SCEV *base = record_base(access, loop, evolution);
      if (isa<LoadInst>(access))
        first_load.try_emplace(base, accesses.size());
      else
        last_store[base] = accesses.size();
      accesses.emplace_back(&access, base);
    }

  for (size_t at = 0; at < accesses.size(); ++at) {
    const auto [store, store_base] = accesses[at];
    if (!isa<StoreInst>(store))
      continue;
    const size_t latest = store_base ? last_store[store_base] : at;
    for (size_t next = at + 1; next < accesses.size(); ++next) {
      const auto [other, base] = accesses[next];
      const size_t earliest = base && isa<LoadInst>(other) ? first_load[base] : next;
      if (earliest <= latest && !aliasing.isNoAlias(MemoryLocation::get(store), MemoryLocation::get(other)))
        return true;
    }
  }
  return false;
}

} // namespace

bool keep_program_order(Function &function, FunctionAnalysisManager &analyses) {
  const LoopInfo &loops = analyses.getResult<LoopAnalysis>(function);
  bool changed = false;
  for (Loop *loop : loops.getLoopsInPreorder())
    if (loop->isAnnotatedParallel() &&
        may_be_reordered(*loop, loops, analyses.getResult<ScalarEvolutionAnalysis>(function),
                         analyses.getResult<AAManager>(function))) {
      loop->setLoopID(makePostTransformationMetadata(function.getContext(), loop->getLoopID(),
                                                     {"llvm.loop.parallel_accesses"}, {}));
      changed = true;
    }
  return changed;
}

} // namespace rvx::compiler
