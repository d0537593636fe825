#include "ir/calls.h"
#include "lower/component_stores.h"
#include "lower/conversions.h"
#include "lower/division.h"
#include "lower/globals.h"
#include "lower/library.h"
#include "lower/pocl/passes.h"
#include "lower/printf.h"
#include "lower/rounding.h"
#include "pipeline/pipeline.h"
#include "workgroup/builtins.h"
#include "workgroup/convergence.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/Cloning.h>

namespace rvx::compiler {
using namespace llvm;
namespace {

/// Leaves the kernel as the only visible function. A program may have its own `memcpy` or `logf`, which the library
/// and the code generator must not take for theirs.
void hide_definitions(Module &module, const Function &kernel) {
  for (GlobalValue &global : module.global_values()) {
    if (global.isDeclaration() || &global == &kernel)
      continue;
    global.setLinkage(GlobalValue::InternalLinkage);
    if (auto *function = dyn_cast<Function>(&global))
      function->setCallingConv(CallingConv::C);
    if (library_defines(global.getName()) || is_group_builtin(global.getName()))
      global.setName(global.getName() + ".own");
  }
}

/// Private memory is laid out before the kernel runs, and every later stage takes that for granted.
llvm::Error refuse_variable_sizes(Module &module) {
  for (Function &function : module)
    for (Instruction &instruction : instructions(function))
      if (auto *memory = dyn_cast<AllocaInst>(&instruction); memory && !isa<ConstantInt>(memory->getArraySize()))
        return createStringError("the size of a private array in " + quoted_name(function) + " must be a constant");
  return llvm::Error::success();
}

llvm::Error inline_group_calls(Function &kernel) {
  Module &module = *kernel.getParent();
  const FunctionSet to_inline = functions_reaching(module, [](GlobalValue &global) {
    return global.getAddressSpace() == address_space::local ||
           (global.isDeclaration() && is_group_builtin(global.getName()));
  });
  if (llvm::Error error = refuse_recursion(module, to_inline))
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

} // namespace

Expected<Function *> extract_kernel(Module &program, StringRef name, const Target &target) {
  const VariableLayout globals = lay_out_globals(program);
  Function *kernel =
      name == globals_initializer ? &add_globals_initializer(program, globals) : program.getFunction(name);
  if (!kernel || !is_kernel(*kernel))
    return createStringError("the program has no kernel named '" + name + "'");
  if (llvm::Error error = lower_globals(*kernel, globals))
    return error;
  if (llvm::Error error = keep_only_reachable(program, kernel))
    return error;
  if (llvm::Error error = refuse_variable_sizes(program))
    return error;

  keep_rounds_apart(program);
  pocl_passes::inline_kernels(*kernel);
  hide_definitions(program, *kernel);
  for (Function &function : program) {
    pocl_passes::handle_samplers(function);
    narrow_component_stores(function);
    define_division(function);
    define_conversions(function);
    if (function.isDeclaration())
      function.setCallingConv(CallingConv::C);
  }
  lower_printf(program);

  // A kernel too may have the name of a function that the library needs.
  const std::string own_name = name.str();
  kernel->setName("kernel." + own_name);
  fix_rounding(program, target);
  if (llvm::Error error = link_library(program))
    return error;
  // These built-ins convert whatever float they are given, as a cast does.
  for (Function &function : program)
    if (overloaded_name(function.getName()).starts_with("convert_"))
      define_conversions(function);
  if (GlobalValue *namesake = program.getNamedValue(own_name))
    namesake->setName(own_name + ".library");
  kernel->setName(own_name);

  if (llvm::Error error = inline_group_calls(*kernel))
    return error;
  pocl_passes::move_allocas_to_entry(*kernel);
  if (llvm::Error error = keep_only_reachable(program, kernel))
    return error;
  for (Function &function : program)
    if (!function.isDeclaration() && &function != kernel)
      function.setLinkage(GlobalValue::InternalLinkage);
  return kernel;
}

} // namespace rvx::compiler
