// Legal when: always. These rename and inline, and refuse what cannot be inlined.
#include "lower/isolate.h"

#include "ir/calls.h"
#include "ir/variable_layout.h"
#include "lower/conversions.h"
#include "lower/library.h"
#include "workgroup/builtins.h"
#include "workgroup/inlining.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace rvx::compiler {
using namespace llvm;

void hide_definitions(Function &kernel) {
  for (GlobalValue &global : kernel.getParent()->global_values()) {
    if (&global == &kernel)
      continue;
    if (auto *function = dyn_cast<Function>(&global))
      function->setCallingConv(CallingConv::C);
    if (global.isDeclaration())
      continue;
    global.setLinkage(GlobalValue::InternalLinkage);
    // Later stages declare primitives of their own, and know some of them by the start of their names.
    if (global.getName().starts_with("__rvx_"))
      global.setName("own." + global.getName());
    else if (library_defines(global.getName()) || is_group_builtin(global.getName()))
      global.setName(global.getName() + ".own");
  }
}

llvm::Error refuse_variable_arrays(Module &module) {
  for (Function &function : module)
    for (Instruction &instruction : instructions(function))
      if (auto *memory = dyn_cast<AllocaInst>(&instruction); memory && !isa<ConstantInt>(memory->getArraySize()))
        return createStringError("the size of a private array in " + quoted_name(function) + " must be a constant");
  return llvm::Error::success();
}

llvm::Error inline_group_calls(Function &kernel) {
  Module &module = *kernel.getParent();
  const FunctionSet to_inline = functions_reaching(module, [](GlobalValue &global) {
    return global.getAddressSpace() == LocalSpace || (global.isDeclaration() && is_group_builtin(global.getName()));
  });
  if (llvm::Error error = refuse_recursion(module, to_inline))
    return error;
  if (llvm::Error error = refuse_excessive_inlining(kernel, to_inline))
    return error;
  for (Function *function : recursive_functions(module))
    function->removeFnAttr(Attribute::NoRecurse);

  std::vector<CallBase *> calls;
  for (Instruction &instruction : instructions(kernel))
    if (auto *call = dyn_cast<CallBase>(&instruction))
      calls.push_back(call);
  while (!calls.empty()) {
    CallBase &call = *calls.back();
    calls.pop_back();
    Function *callee = call.getCalledFunction();
    if (!callee || !to_inline.contains(callee))
      continue;
    InlineFunctionInfo inlined;
    if (const InlineResult result = InlineFunction(call, inlined); !result.isSuccess())
      return createStringError("cannot inline " + quoted_name(*callee) + ": " + result.getFailureReason());
    append_range(calls, inlined.InlinedCallSites);
  }
  for (Function *function : to_inline)
    if (function->hasAddressTaken())
      return createStringError(quoted_name(*function) + " cannot be called through a pointer, because it reaches a "
                                                        "barrier, a work-item function, printf or a shared variable");
  return llvm::Error::success();
}

llvm::Error link_library_into(Function &kernel) {
  Module &module = *kernel.getParent();
  // A kernel too may have the name of a function that the library needs.
  const std::string own_name = kernel.getName().str();
  kernel.setName("kernel." + own_name);
  llvm::Error outcome = link_library(module);
  // These built-ins convert whatever float they are given, as a cast does.
  for (Function &function : module)
    if (overloaded_name(function.getName()).starts_with("convert_"))
      define_conversions(function);
  if (GlobalValue *clash = module.getNamedValue(own_name))
    clash->setName(own_name + ".library");
  kernel.setName(own_name);
  return outcome;
}

} // namespace rvx::compiler
