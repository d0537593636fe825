#include "workgroup/debug_variables.h"

#include <llvm/IR/DIBuilder.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

DISubprogram *scope_with_variables(IRBuilderBase &builder) {
  DISubprogram *scope = builder.GetInsertBlock()->getParent()->getSubprogram();
  return scope && scope->getUnit()->getEmissionKind() == DICompileUnit::FullDebug ? scope : nullptr;
}

AllocaInst *declare(IRBuilderBase &builder, DIBuilder &debug, StringRef name, Type *type, DIType *description,
                    ArrayRef<uint64_t> expression) {
  DISubprogram *scope = scope_with_variables(builder);
  AllocaInst *slot = builder.CreateAlloca(type, nullptr, name);
  debug.insertDeclare(slot, debug.createAutoVariable(scope, name, scope->getFile(), scope->getLine(), description),
                      debug.createExpression(expression), DILocation::get(builder.getContext(), 0, 0, scope),
                      builder.GetInsertPoint());
  return slot;
}

} // namespace

void describe_ids(WorkItem &item) {
  IRBuilderBase &builder = item.builder;
  if (!scope_with_variables(builder))
    return;
  DIBuilder debug(*builder.GetInsertBlock()->getModule());
  const uint64_t bits = size_type(builder)->getBitWidth();
  DIType *size = debug.createBasicType("unsigned long", bits, dwarf::DW_ATE_unsigned);
  DIType *triple =
      debug.createArrayType(3 * bits, bits, size, debug.getOrCreateArray({debug.getOrCreateSubrange(0, 3)}));
  Type *type = ArrayType::get(size_type(builder), 3);
  for (auto [name, query] : {std::pair("global_id", &WorkItem::global_id), std::pair("local_id", &WorkItem::local_id),
                             std::pair("group_id", &WorkItem::group_id)}) {
    AllocaInst *slot = declare(builder, debug, name, type, triple, {});
    for (unsigned dimension = 0; dimension < 3; ++dimension)
      builder.CreateStore((item.*query)(dimension), builder.CreateConstInBoundsGEP2_32(type, slot, 0, dimension));
  }
}

void describe_local_variable(IRBuilderBase &builder, const GlobalVariable &variable, Value *address) {
  SmallVector<DIGlobalVariableExpression *, 1> descriptions;
  variable.getDebugInfo(descriptions);
  if (descriptions.empty() || !scope_with_variables(builder))
    return;
  DIBuilder debug(*builder.GetInsertBlock()->getModule());
  const DIGlobalVariable *description = descriptions.front()->getVariable();
  builder.CreateStore(address, declare(builder, debug, description->getName(), address->getType(),
                                       description->getType(), {dwarf::DW_OP_deref}));
}

} // namespace rvx::compiler
