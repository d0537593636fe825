#include "ir/reach.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>

namespace rvx::compiler {
using namespace llvm;
namespace {

struct Collector {
  GlobalSet found;
  SmallPtrSet<Constant *, 32> seen;

  void add(Value *value) {
    if (auto *global = dyn_cast_or_null<GlobalValue>(value))
      found.insert(global);
    else if (auto *constant = dyn_cast_or_null<Constant>(value))
      if (constant->getNumOperands() != 0 && seen.insert(constant).second)
        add_operands(*constant);
  }
  void add_operands(User &user) {
    for (Value *operand : user.operands())
      add(operand);
  }
};

} // namespace

Expected<GlobalSet> reachable_from(ArrayRef<GlobalValue *> roots) {
  Collector collector;
  collector.found.insert(roots.begin(), roots.end());
  for (size_t next = 0; next < collector.found.size(); ++next) {
    GlobalValue &global = *collector.found[next];
    if (Error error = global.materialize())
      return error;
    collector.add_operands(global);
    if (auto *function = dyn_cast<Function>(&global))
      for (Instruction &instruction : instructions(*function))
        collector.add_operands(instruction);
  }
  return std::move(collector.found);
}

Error finish_loading(Module &module) {
  for (Function &function : module) {
    if (Error error = function.materialize())
      return error;
    for (Instruction &instruction : instructions(function))
      if (auto *call = dyn_cast<CallBase>(&instruction))
        call->setCallingConv(convention_for_calls(call->getCallingConv()));
  }
  return module.materializeAll();
}

Error keep_only_reachable(Module &module, ArrayRef<GlobalValue *> roots) {
  Expected<GlobalSet> kept = reachable_from(roots);
  if (!kept)
    return kept.takeError();
  for (Function &function : module)
    if (!kept->contains(&function))
      function.deleteBody();
  if (!module.isMaterialized()) {
    // Finishing may replace intrinsics with their successors, so what is reached has to be found again.
    if (Error error = finish_loading(module))
      return error;
    return keep_only_reachable(module, roots);
  }
  std::vector<GlobalValue *> dropped;
  for (GlobalValue &global : module.global_values())
    if (!kept->contains(&global))
      dropped.push_back(&global);
  for (GlobalValue *global : dropped) {
    global->removeDeadConstantUsers();
    if (!global->use_empty())
      global->replaceAllUsesWith(PoisonValue::get(global->getType()));
    global->eraseFromParent();
  }
  return Error::success();
}

void internalize_others(Function &kernel) {
  for (GlobalValue &value : kernel.getParent()->global_values())
    if (&value != &kernel && !value.isDeclaration() && !value.hasAppendingLinkage()) {
      value.setLinkage(GlobalValue::InternalLinkage);
      if (auto *object = dyn_cast<GlobalObject>(&value))
        object->setComdat(nullptr);
    }
}

GlobalSet globals_in(Constant &constant) {
  Collector collector;
  collector.add(&constant);
  return std::move(collector.found);
}

FunctionSet functions_reaching(Module &module, function_ref<bool(GlobalValue &)> wanted) {
  SetVector<Value *> used;
  for (GlobalValue &global : module.global_values())
    if (wanted(global))
      used.insert(&global);
  FunctionSet functions;
  for (size_t next = 0; next < used.size(); ++next)
    for (User *user : used[next]->users()) {
      if (auto *instruction = dyn_cast<Instruction>(user)) {
        functions.insert(instruction->getFunction());
        used.insert(instruction->getFunction());
      } else if (!isa<GlobalObject>(user)) {
        used.insert(user);
      }
    }
  return functions;
}

FunctionSet recursive_functions(Module &module) {
  CallGraph graph(module);
  FunctionSet functions;
  for (auto component = scc_begin(&graph); !component.isAtEnd(); ++component)
    if (component.hasCycle())
      for (CallGraphNode *node : *component)
        if (node->getFunction())
          functions.insert(node->getFunction());
  return functions;
}

} // namespace rvx::compiler
