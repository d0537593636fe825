// The kernel library keeps some work in functions of its namespace `deferred`, which are inlined only after the
// kernel's values have been simplified. By then the sine and the cosine of one angle share one call that reduces it.
// And a call that accesses an image has the format as a constant, so that only the code for that format is copied.
//
// Legal when: always. The library has no recursion.
#include "workgroup/deferred_calls.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

/// The code for all formats is so long that vectorising many copies of it takes seconds. Past this many instructions of
/// it, the accesses stay calls.
constexpr uint64_t max_instructions_for_unknown_formats = 4500;

bool is_deferred(const Function &function) {
  return function.getName().starts_with("_ZN8deferred") && !function.isDeclaration() && !function.getSubprogram();
}

/// Only the functions for images start with an integer, which is the format.
bool has_unknown_format(const CallBase &call) {
  return call.getArgOperand(0)->getType()->isIntegerTy() && !isa<Constant>(call.getArgOperand(0));
}

} // namespace

bool has_deferred_functions(const Module &module) { return any_of(module, is_deferred); }

bool inline_deferred(Module &module, UnknownFormats unknown_formats) {
  SmallVector<CallBase *> calls;
  uint64_t for_unknown_formats = 0;
  for (Function &function : module)
    for (Instruction &instruction : instructions(function))
      if (auto *call = dyn_cast<CallBase>(&instruction);
          call && call->getCalledFunction() && is_deferred(*call->getCalledFunction())) {
        calls.push_back(call);
        for_unknown_formats += has_unknown_format(*call) ? call->getCalledFunction()->getInstructionCount() : 0;
      }
  if (unknown_formats == UnknownFormats::Few && for_unknown_formats > max_instructions_for_unknown_formats)
    erase_if(calls, [](const CallBase *call) { return has_unknown_format(*call); });

  // Inlining splits a block and moves all that follows the call, which is little if the last call goes first.
  for (CallBase *call : reverse(calls)) {
    InlineFunctionInfo inlined;
    InlineFunction(*call, inlined);
  }
  for (Function &function : make_early_inc_range(module))
    if (is_deferred(function) && function.use_empty())
      function.eraseFromParent();
  return !calls.empty();
}

} // namespace rvx::compiler
