// Legal when: the function is not recursive. What uses a work-item built-in is inlined before its barriers are lowered,
// because LLVM's inliner would otherwise mark a barrier as not touching the memory of a `restrict` parameter.
#include "workgroup/inlining.h"

#include "ir/device_builtins.h"
#include "ir/primitives.h"
#include "workgroup/builtins.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

struct CallOrder {
  SmallVector<Function *> callees_first; ///< the defined functions that are not recursive
  FunctionSet recursive;

  explicit CallOrder(Function &kernel) {
    const CallGraph graph(*kernel.getParent());
    for (auto component = scc_begin(graph[&kernel]); !component.isAtEnd(); ++component)
      for (const CallGraphNode *node : *component)
        if (Function *function = node->getFunction(); function && !function->isDeclaration()) {
          if (component.hasCycle())
            recursive.insert(function);
          else
            callees_first.push_back(function);
        }
  }
};

SmallVector<CallBase *> calls_to(Function &caller, const FunctionSet &callees) {
  SmallVector<CallBase *> calls;
  for (Instruction &instruction : instructions(caller))
    if (auto *call = dyn_cast<CallBase>(&instruction); call && callees.contains(call->getCalledFunction()))
      calls.push_back(call);
  return calls;
}

/// Whether inlining would make the kernel grow past `limit` instructions. It takes time in proportion to the program,
/// although the result may double with each level of calls.
bool grows_past(Function &kernel, const CallOrder &order, const FunctionSet &chosen, uint64_t limit) {
  DenseMap<Function *, uint64_t> sizes;
  bool grows = false;
  for (Function *function : order.callees_first) {
    uint64_t size = function->getInstructionCount();
    for (CallBase *call : calls_to(*function, chosen)) {
      size = SaturatingAdd(size, sizes.lookup(call->getCalledFunction()));
      grows = true;
    }
    sizes[function] = size;
  }
  return grows && sizes.lookup(&kernel) > limit;
}

void inline_chosen(Function &kernel, const CallOrder &order, const FunctionSet &chosen) {
  SmallVector<CallBase *> pending = calls_to(kernel, chosen);
  while (!pending.empty()) {
    InlineFunctionInfo inlined;
    InlineFunction(*pending.pop_back_val(), inlined);
    for (CallBase *call : inlined.InlinedCallSites)
      if (chosen.contains(call->getCalledFunction()))
        pending.push_back(call);
  }
  for (Function *function : reverse(order.callees_first))
    if (function != &kernel && function->use_empty())
      function->eraseFromParent();
}

// The kernel library has no debug information, which tells its functions from the user's.
bool is_slow_path(const Function &function) {
  return !function.getSubprogram() && function.hasFnAttribute(Attribute::NoInline);
}

bool is_builtin_with_pointer(const Function &function) {
  return !function.getSubprogram() && !is_slow_path(function) && any_of(function.args(), [](const Argument &argument) {
    return argument.getType()->isPointerTy() && argument.getType()->getPointerAddressSpace() != PrivateSpace;
  });
}

} // namespace

llvm::Error inline_required(Function &kernel) {
  FunctionSet required = functions_reaching(*kernel.getParent(), [](GlobalValue &value) {
    return value.getAddressSpace() == LocalSpace || (value.isDeclaration() && is_work_item_builtin(value.getName()));
  });

  const CallOrder order(kernel);
  for (Function *function : order.recursive)
    if (required.contains(function) || function == &kernel)
      return createStringError("function '" + function->getName() +
                               "' is recursive, and is a kernel or uses work-item functions or local variables");
  for (Function *function : order.callees_first)
    if (is_builtin_with_pointer(*function))
      required.insert(function);
  if (llvm::Error error = refuse_excessive_inlining(kernel, required))
    return error;
  inline_chosen(kernel, order, required);
  return llvm::Error::success();
}

llvm::Error refuse_excessive_inlining(Function &kernel, const FunctionSet &to_inline) {
  if (!grows_past(kernel, CallOrder(kernel), to_inline, max_inlined_instructions))
    return llvm::Error::success();
  return createStringError(std::errc::value_too_large,
                           "the kernel has more than %lu instructions once its calls are inlined",
                           max_inlined_instructions);
}

void inline_all(Function &kernel, uint64_t limit, SlowPaths slow_paths) {
  const auto is_wanted = [&](Function &function) {
    return !function.hasFnAttribute(whole_attribute) && (slow_paths == SlowPaths::Inline || !is_slow_path(function));
  };
  inline_where(kernel, is_wanted, limit);
}

void inline_where(Function &kernel, function_ref<bool(Function &)> wanted, uint64_t limit) {
  const CallOrder order(kernel);
  FunctionSet chosen;
  for (Function *function : order.callees_first)
    if (function != &kernel && wanted(*function))
      chosen.insert(function);
  if (!grows_past(kernel, order, chosen, limit))
    inline_chosen(kernel, order, chosen);
}

} // namespace rvx::compiler
