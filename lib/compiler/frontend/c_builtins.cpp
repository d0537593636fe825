// Legal when: a built-in with vector forms depends on its arguments alone, as RVX_VECTOR_FORM asks of it.
#include "frontend/c_builtins.h"

#include "ir/device_builtins.h"
#include "ir/reach.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Support/Regex.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

const InlineAsm *assembly_of(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  return call ? dyn_cast<InlineAsm>(call->getCalledOperand()) : nullptr;
}

bool is_vector_code(const Instruction &instruction) {
  static const Regex vector_mnemonic("(^|[\n;:])[ \t]*v[a-z]", Regex::IgnoreCase);
  const auto is_scalable = [](const Value *value) { return value->getType()->isScalableTy(); };
  const InlineAsm *assembly = assembly_of(instruction);
  return is_scalable(&instruction) || any_of(instruction.operand_values(), is_scalable) ||
         (assembly && vector_mnemonic.match(assembly->getAsmString()));
}

/// Such as a write of a CSR or of a device's register, which another lane's must not come between.
bool touches_hardware(const Instruction &instruction) {
  const InlineAsm *assembly = assembly_of(instruction);
  return instruction.isVolatile() || (assembly && assembly->hasSideEffects());
}

/// The functions that have such an instruction, or call one that has.
FunctionSet functions_with(Module &module, bool (*is_wanted)(const Instruction &)) {
  const auto has_one = [&](GlobalValue &global) {
    return isa<Function>(global) && any_of(instructions(cast<Function>(global)), is_wanted);
  };
  FunctionSet found = functions_reaching(module, has_one);
  for (Function &function : module)
    if (has_one(function))
      found.insert(&function);
  return found;
}

void keep_whole(Function &function) {
  function.addFnAttr(whole_attribute);
  function.removeFnAttr(Attribute::AlwaysInline);
  function.addFnAttr(Attribute::NoInline);
}

/// Neither LLVM nor a hart keeps the kernel's own accesses in order with those of an engine's registers, unless told
/// to.
void fence_dma(Module &module) {
  auto *fence =
      InlineAsm::get(FunctionType::get(Type::getVoidTy(module.getContext()), false), "fence", "~{memory}", true);
  if (Function *start = module.getFunction("rvx_dma_start"); start && !start->isDeclaration()) {
    start->addFnAttr(drives_dma_attribute);
    CallInst::Create(fence, "", start->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  }
  if (Function *wait = module.getFunction("rvx_dma_wait"); wait && !wait->isDeclaration()) {
    wait->addFnAttr(drives_dma_attribute);
    for (BasicBlock &block : *wait)
      if (isa<ReturnInst>(block.getTerminator()))
        CallInst::Create(fence, "", block.getTerminator()->getIterator());
  }
}

/// The functions with RVX_VECTOR_FORM, by the name of their built-in.
MapVector<StringRef, SmallVector<Function *>> annotated_forms(Module &module) {
  MapVector<StringRef, SmallVector<Function *>> forms;
  if (const GlobalVariable *list = module.getNamedGlobal("llvm.global.annotations"))
    for (const Value *entry : list->getInitializer()->operand_values()) {
      auto *form = dyn_cast<Function>(cast<User>(entry)->getOperand(0));
      if (StringRef text; form && getConstantStringInfo(cast<User>(entry)->getOperand(1), text) &&
                          text.consume_front("rvx.vector_form ") && !is_contained(forms[text], form))
        forms[text].push_back(form);
    }
  return forms;
}

/// What is wrong with `form` as a vector form of `builtin`; empty if nothing is.
std::string misfit(const Function &form, const Function &builtin) {
  const auto is_number = [](Type *type) { return type->getScalarSizeInBits() > 1 && !type->isVectorTy(); };
  if (!all_of(builtin.getFunctionType()->subtypes(), is_number))
    return "the built-in must take and return only integers and floating-point numbers";
  auto *result = dyn_cast<ScalableVectorType>(form.getReturnType());
  if (!result || result->getElementType() != builtin.getReturnType())
    return "it must return an RVV vector of the built-in's result";
  if (form.isVarArg() || form.arg_size() != builtin.arg_size() + 1 ||
      !form.getArg(builtin.arg_size())->getType()->isIntegerTy(form.getDataLayout().getPointerSizeInBits()))
    return "it must take the built-in's parameters, and then size_t vl";
  for (const Argument &parameter : builtin.args()) {
    Type *type = form.getArg(parameter.getArgNo())->getType();
    if (type->isPointerTy()) // Clang passes a vector that no longer fits the argument registers through memory
      return "its vector parameters must fit 16 registers together; use a smaller LMUL";
    if (type != parameter.getType() && type != VectorType::get(parameter.getType(), result->getElementCount()))
      return "its parameter " + std::to_string(parameter.getArgNo() + 1) +
             " must have the built-in's type, or be a vector of that with as many elements as the result";
  }
  return "";
}

} // namespace

Error mark_device_builtins(Module &module) {
  fence_dma(module);
  const FunctionSet with_effects = functions_with(module, touches_hardware);
  for (Function *function : with_effects)
    keep_whole(*function);
  for (Function &function : module)
    if (any_of(instructions(function), is_vector_code)) {
      keep_whole(function);
      function.addFnAttr(vector_features_attribute, function.getFnAttribute("target-features").getValueAsString());
    }

  for (const auto &[name, forms] : annotated_forms(module)) {
    Function *builtin = module.getFunction(name);
    for (Function *form : forms) {
      const std::string problem =
          builtin && !builtin->isDeclaration() ? misfit(*form, *builtin) : "this file defines no such function";
      if (!problem.empty())
        return createStringError("'" + form->getName() + "' cannot be a vector form of '" + name + "': " + problem);
      // Lanes that are switched off hold anything.
      form->removeRetAttr(Attribute::NoUndef);
      for (Argument &parameter : form->args())
        parameter.removeAttr(Attribute::NoUndef);
    }
    keep_whole(*builtin);
    add_vector_forms(*builtin, forms);
    if (!with_effects.contains(builtin)) {
      builtin->setDoesNotAccessMemory();
      builtin->setWillReturn();
    }
  }
  return Error::success();
}

} // namespace rvx::compiler
