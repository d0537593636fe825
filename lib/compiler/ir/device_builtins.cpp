#include "ir/device_builtins.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

/// The function that `instruction` notes a use of, or null.
Function *noted_function(const Instruction &instruction) {
  const auto *use = dyn_cast<IntrinsicInst>(&instruction);
  return use && use->getIntrinsicID() == Intrinsic::fake_use ? dyn_cast<Function>(use->getArgOperand(0)) : nullptr;
}

} // namespace

void add_vector_forms(Function &builtin, ArrayRef<Function *> forms) {
  IRBuilder<> builder(&*builtin.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  Function *fake_use = Intrinsic::getOrInsertDeclaration(builtin.getParent(), Intrinsic::fake_use);
  builder.CreateCall(fake_use, {&builtin});
  for (Function *form : forms)
    builder.CreateCall(fake_use, {form});
}

SmallVector<Function *> vector_forms_of(const Function &builtin) {
  SmallVector<Function *> forms;
  if (builtin.hasFnAttribute(whole_attribute) && !builtin.isDeclaration())
    for (const Instruction &instruction : builtin.getEntryBlock())
      if (Function *form = noted_function(instruction); form && form != &builtin)
        forms.push_back(form);
  return forms;
}

bool has_vector_forms(const CallBase &call) {
  return call.getCalledFunction() && !vector_forms_of(*call.getCalledFunction()).empty();
}

void release_device_builtins(Module &module) {
  SmallVector<Function *> forms;
  for (Function &function : module) {
    if (!function.hasFnAttribute(whole_attribute) || function.isDeclaration())
      continue;
    append_range(forms, vector_forms_of(function));
    for (Instruction &instruction : make_early_inc_range(function.getEntryBlock()))
      if (noted_function(instruction))
        instruction.eraseFromParent();
    function.removeFnAttr(whole_attribute);
    function.removeFnAttr(Attribute::NoInline);
  }
  for (Function *form : forms)
    if (form->use_empty())
      form->eraseFromParent();
    else
      form->addFnAttr(Attribute::AlwaysInline); // a call would spill every vector register
}

} // namespace rvx::compiler
