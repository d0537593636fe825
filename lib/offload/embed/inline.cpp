// LLVM's inliner gives up early on a large function that has several callers, as the body of a loop has: one for each
// kernel that may run it, and for each copy in a nested range. A body that stays a call reads its closure through a
// pointer. Its members then become no arguments, about which a launch knows facts, and vector_lanes.cpp proves nothing.
#include "embed/stages.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/Analysis/InlineCost.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace rvx::offload {
using namespace llvm;
namespace {

constexpr unsigned most_instructions = 20'000;

SmallPtrSet<const Function *, 4> recursive_functions(Module &module) {
  SmallPtrSet<const Function *, 4> found;
  CallGraph graph(module);
  for (auto component = scc_begin(&graph); !component.isAtEnd(); ++component)
    if (component.hasCycle())
      for (const CallGraphNode *node : *component)
        found.insert(node->getFunction());
  return found;
}

} // namespace

void inline_into(Function &entry) {
  const auto recursive = recursive_functions(*entry.getParent());
  SmallVector<CallBase *> calls;
  for (Instruction &instruction : instructions(entry))
    if (auto *call = dyn_cast<CallBase>(&instruction))
      calls.push_back(call);
  unsigned size = entry.getInstructionCount();
  bool changed = false;
  for (size_t next = 0; next < calls.size(); ++next) {
    Function *callee = calls[next]->getCalledFunction();
    if (!callee || callee->isDeclaration() || calls[next]->isNoInline() || recursive.contains(callee) ||
        size + callee->getInstructionCount() > most_instructions || !isInlineViable(*callee).isSuccess())
      continue;
    if (InlineFunctionInfo inlined; InlineFunction(*calls[next], inlined).isSuccess()) {
      size += callee->getInstructionCount();
      append_range(calls, inlined.InlinedCallSites);
      changed = true;
    }
  }
  if (changed)
    run_passes(*entry.getParent(), "globaldce,function(sroa,early-cse<memssa>,instsimplify,simplifycfg,sroa,adce),"
                                   "cgscc(function-attrs)");
}

} // namespace rvx::offload
