// Legal when: no two `local` variables or arguments overlap, which the driver's layout ensures, and only the work-group
// function names them. They get addresses only after barrier lowering, so a scratch array is one for the whole group.
#include "workgroup/locals.h"

#include "attributes.h"
#include "ir/variable_layout.h"
#include "rvx_protocol.h"
#include "workgroup/debug_variables.h"
#include "workgroup/work_item.h"

#include <llvm/IR/ReplaceConstant.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

std::optional<uint64_t> number(const GlobalVariable &variable, StringRef attribute) {
  uint64_t value = 0;
  if (!variable.hasAttribute(attribute) || variable.getAttribute(attribute).getValueAsString().getAsInteger(10, value))
    return std::nullopt;
  return value;
}

GlobalVariable *declare(Module &module, Type *type, const Twine &name) {
  return new GlobalVariable(module, type, false, GlobalValue::ExternalLinkage, nullptr, name, nullptr,
                            GlobalValue::NotThreadLocal, LocalSpace);
}

Value *address_of(IRBuilderBase &builder, const GlobalVariable &variable) {
  Value *offset = nullptr;
  if (auto fixed = number(variable, local_offset_attribute))
    offset = size_constant(builder, *fixed);
  else if (auto place = number(variable, argument_offset_attribute))
    offset = load_parameter(builder, ArgumentsParameter, *place, builder.getInt64Ty());
  if (!offset) {
    AllocaInst *scratch = builder.CreateAlloca(variable.getValueType());
    scratch->setAlignment(std::max(scratch->getAlign(), variable.getAlign().valueOrOne()));
    return builder.CreateAddrSpaceCast(scratch, variable.getType());
  }
  Value *base =
      load_parameter(builder, ContextParameter, offsetof(rvx_group_context, local_memory), variable.getType());
  return builder.CreateInBoundsPtrAdd(base, offset);
}

} // namespace

void declare_local_variables(Module &module) {
  for (auto [variable, offset] : lay_out_locals(module).offsets) {
    variable->setAlignment(module.getDataLayout().getPreferredAlign(variable));
    variable->addAttribute(local_offset_attribute, std::to_string(offset));
    variable->setInitializer(nullptr);
    variable->setLinkage(GlobalValue::ExternalLinkage);
  }
}

GlobalVariable *declare_local_argument(Module &module, unsigned index, uint64_t offset) {
  GlobalVariable *variable = declare(module, ArrayType::get(Type::getInt8Ty(module.getContext()), 0), "rvx.local");
  variable->addAttribute(argument_index_attribute, std::to_string(index));
  variable->addAttribute(argument_offset_attribute, std::to_string(offset));
  return variable;
}

std::optional<unsigned> local_argument_index(const GlobalVariable &variable) {
  return number(variable, argument_index_attribute);
}

bool is_in_local_memory(const GlobalVariable &variable) {
  return variable.hasAttribute(local_offset_attribute) || variable.hasAttribute(argument_offset_attribute);
}

GlobalVariable *group_scratch(Module &module, StringRef purpose, Type *element, uint64_t count) {
  std::string name = ("rvx." + purpose + ".").str();
  raw_string_ostream(name) << *element;
  if (GlobalVariable *existing = module.getNamedGlobal(name))
    return existing;
  GlobalVariable *variable = declare(module, ArrayType::get(element, count), name);
  variable->setAlignment(module.getDataLayout().getPrefTypeAlign(element));
  return variable;
}

void place_locals(Function &work_group) {
  // The optimiser may have marked these parameters as never read, but the addresses below are loaded through them.
  for (const unsigned parameter : {ArgumentsParameter, ContextParameter}) {
    work_group.removeParamAttr(parameter, Attribute::ReadNone);
    work_group.addParamAttr(parameter, Attribute::ReadOnly);
  }
  IRBuilder<> builder(work_group.getContext());
  for (GlobalVariable &variable : make_early_inc_range(work_group.getParent()->globals())) {
    if (variable.getAddressSpace() != LocalSpace)
      continue;
    convertUsersOfConstantsToInstructions({&variable});
    variable.removeDeadConstantUsers();
    builder.SetInsertPoint(&work_group.getEntryBlock().front());
    builder.SetCurrentDebugLocation({});
    Value *address = address_of(builder, variable);
    describe_local_variable(builder, variable, address);
    variable.replaceUsesWithIf(address, [](Use &use) { return isa<Instruction>(use.getUser()); });
    if (variable.use_empty())
      variable.eraseFromParent();
  }
}

} // namespace rvx::compiler
