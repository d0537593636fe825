#include "lower/opaque_types.h"

#include "ir/variable_layout.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

namespace rvx::compiler {
using namespace llvm;
namespace {

class PointerForOpaque final : public ValueMapTypeRemapper {
public:
  Type *remapType(Type *type) override {
    if (Type *known = replacements_.lookup(type))
      return known;
    Type *replacement = rebuild(type);
    return replacements_[type] = replacement;
  }

  bool changes(Type *type) { return remapType(type) != type; }

  bool changes(Function &function) {
    return any_of(function.args(), [&](Argument &argument) { return changes(argument.getType()); }) ||
           any_of(instructions(function), [&](Instruction &instruction) {
             const auto *slot = dyn_cast<AllocaInst>(&instruction);
             const auto *address = dyn_cast<GetElementPtrInst>(&instruction);
             return changes(instruction.getType()) || (slot && changes(slot->getAllocatedType())) ||
                    (address && changes(address->getSourceElementType())) ||
                    any_of(instruction.operands(), [&](Value *operand) { return changes(operand->getType()); });
           });
  }

private:
  Type *rebuild(Type *type) {
    if (const auto *opaque = dyn_cast<TargetExtType>(type); opaque && opaque->getName().starts_with("spirv.")) {
      const StringRef name = opaque->getName();
      return PointerType::get(type->getContext(), name == "spirv.Sampler" ? ConstantSpace
                                                  : name == "spirv.Event" ? PrivateSpace
                                                                          : GlobalSpace);
    }
    SmallVector<Type *> parts;
    for (Type *part : type->subtypes())
      parts.push_back(remapType(part));
    if (equal(parts, type->subtypes()))
      return type;
    if (const auto *function = dyn_cast<FunctionType>(type))
      return FunctionType::get(parts.front(), ArrayRef(parts).drop_front(), function->isVarArg());
    if (const auto *record = dyn_cast<StructType>(type))
      return StructType::get(type->getContext(), parts, record->isPacked());
    return type->isArrayTy() ? ArrayType::get(parts.front(), type->getArrayNumElements()) : type;
  }

  DenseMap<Type *, Type *> replacements_;
};

void change_type(Function &old, FunctionType *type) {
  Function *function = Function::Create(type, old.getLinkage(), old.getAddressSpace());
  old.getParent()->getFunctionList().insert(old.getIterator(), function);
  function->takeName(&old);
  function->copyAttributesFrom(&old);
  function->copyMetadata(&old, 0);
  function->splice(function->end(), &old);
  for (auto [from, to] : zip(old.args(), function->args())) {
    from.mutateType(to.getType());
    from.replaceAllUsesWith(&to);
  }
  old.replaceAllUsesWith(function);
  old.eraseFromParent();
}

} // namespace

void lower_opaque_types(Module &module) {
  PointerForOpaque types;
  for (Function &function : make_early_inc_range(module)) {
    if (types.changes(function)) {
      ValueToValueMapTy values;
      ValueMapper mapper(values, RF_NoModuleLevelChanges | RF_IgnoreMissingLocals, &types);
      for (Instruction &instruction : instructions(function))
        mapper.remapInstruction(instruction);
    }
    if (types.changes(function.getFunctionType()))
      change_type(function, cast<FunctionType>(types.remapType(function.getFunctionType())));
  }
}

} // namespace rvx::compiler
