// Kokkos's UnorderedMap::insert repeats until its compare-and-swap succeeds. It fails only if another work-item has
// got ahead, so undisturbed it always ends. The device's compiler cannot see that, and would take it for a spin lock
// and give the kernel no lanes. With a hint, the lanes take turns at that loop, and share the rest.
#include "embed/stages.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Dominators.h>

namespace rvx::offload {
using namespace llvm;
namespace {

/// The compiler's name for it is lock_free_hint.
constexpr StringLiteral hint = "rvx.loop.lock_free";

bool is_map_insertion(const Function &function) {
  ItaniumPartialDemangler parts;
  const std::string name = function.getName().str();
  if (!name.starts_with("_ZNK6Kokkos12UnorderedMapI") || parts.partialDemangle(name.c_str()))
    return false;
  const std::unique_ptr<char, decltype(&std::free)> base(parts.getFunctionBaseName(nullptr, nullptr), std::free);
  return base && StringRef(base.get()) == "insert";
}

} // namespace

void mark_lock_free_loops(Module &module) {
  LLVMContext &context = module.getContext();
  for (Function &function : module) {
    if (function.isDeclaration() || !is_map_insertion(function))
      continue;
    const LoopInfo loops{DominatorTree(function)};
    for (const Loop *loop : loops)
      loop->setLoopID(makePostTransformationMetadata(context, loop->getLoopID(), {},
                                                     {MDNode::get(context, MDString::get(context, hint))}));
  }
}

} // namespace rvx::offload
