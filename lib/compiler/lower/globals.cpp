#include "lower/globals.h"

#include "ir/calls.h"
#include "rvx/compiler/types.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/ReplaceConstant.h>

namespace rvx::compiler {
using namespace llvm;
namespace {

bool is_program_data(const GlobalVariable &variable) {
  return variable.hasInitializer() && variable.getAddressSpace() != LocalSpace &&
         !variable.getName().starts_with("llvm.") && variable.getSection() != "llvm.metadata";
}

/// Emits the code that gives a variable its initial value. It copies the plain bytes from a constant, and then stores
/// each address in the value, since those are known only when the buffer is placed.
class Initializer {
public:
  explicit Initializer(IRBuilder<> &builder) : builder_(builder), module_(*builder.GetInsertBlock()->getModule()) {}

  void write(GlobalVariable &variable) {
    const DataLayout &data = module_.getDataLayout();
    const uint64_t bytes = data.getTypeAllocSize(variable.getValueType());
    const Align alignment = data.getPreferredAlign(&variable);
    addresses_.clear();
    Constant *plain = without_addresses(variable.getInitializer(), 0);
    if (plain->isNullValue() || isa<UndefValue>(plain)) {
      builder_.CreateMemSet(&variable, builder_.getInt8(0), bytes, alignment);
    } else {
      auto *image = new GlobalVariable(module_, plain->getType(), true, GlobalValue::PrivateLinkage, plain,
                                       "first_value", nullptr, GlobalValue::NotThreadLocal, ConstantSpace);
      image->setAlignment(alignment);
      builder_.CreateMemCpy(&variable, alignment, image, alignment, bytes);
    }
    for (const auto &[offset, address] : addresses_)
      builder_.CreateAlignedStore(address, builder_.CreateConstGEP1_64(builder_.getInt8Ty(), &variable, offset),
                                  commonAlignment(alignment, offset));
  }

private:
  Constant *without_addresses(Constant *value, uint64_t offset) {
    if (globals_in(*value).empty())
      return value;
    Type *type = value->getType();
    if (!isa<ConstantStruct, ConstantArray>(value)) {
      addresses_.emplace_back(offset, value);
      return Constant::getNullValue(type);
    }
    const DataLayout &data = module_.getDataLayout();
    auto *record = dyn_cast<StructType>(type);
    SmallVector<Constant *> parts;
    for (unsigned i = 0; i < value->getNumOperands(); ++i) {
      Constant *part = value->getAggregateElement(i);
      const uint64_t within = record ? data.getStructLayout(record)->getElementOffset(i).getFixedValue()
                                     : i * data.getTypeAllocSize(part->getType()).getFixedValue();
      parts.push_back(without_addresses(part, offset + within));
    }
    return record ? ConstantStruct::get(record, parts) : ConstantArray::get(cast<ArrayType>(type), parts);
  }

  IRBuilder<> &builder_;
  Module &module_;
  std::vector<std::pair<uint64_t, Constant *>> addresses_;
};

Function &declare_buffer_getter(Module &module) {
  auto *getter = cast<Function>(
      module.getOrInsertFunction("__rvx_program_globals", PointerType::get(module.getContext(), GlobalSpace))
          .getCallee());
  getter->setDoesNotAccessMemory();
  getter->setDoesNotThrow();
  getter->setWillReturn();
  return *getter;
}

void add_globals_initializer(Module &program, const VariableLayout &layout) {
  LLVMContext &context = program.getContext();
  Function *kernel = Function::Create(FunctionType::get(Type::getVoidTy(context), false), GlobalValue::ExternalLinkage,
                                      globals_initializer, program);
  kernel->setCallingConv(CallingConv::SPIR_KERNEL);
  kernel->setDoesNotThrow();
  IRBuilder<> builder(BasicBlock::Create(context, "", kernel));
  Initializer initializer(builder);
  for (GlobalVariable *variable : make_first_range(layout.offsets))
    initializer.write(*variable);
  builder.CreateRetVoid();
}

} // namespace

VariableLayout lay_out_globals(Module &program) {
  DenseMap<GlobalVariable *, SmallVector<GlobalVariable *>> linked;
  SetVector<GlobalVariable *> shared;
  for (GlobalVariable &variable : program.globals()) {
    if (!is_program_data(variable))
      continue;
    if (!variable.isConstant())
      shared.insert(&variable);
    for (GlobalValue *global : globals_in(*variable.getInitializer()))
      if (auto *pointee = dyn_cast<GlobalVariable>(global); pointee && is_program_data(*pointee)) {
        linked[&variable].push_back(pointee);
        linked[pointee].push_back(&variable);
      }
  }
  for (size_t next = 0; next < shared.size(); ++next)
    for (GlobalVariable *other : linked[shared[next]])
      shared.insert(other);

  VariableLayout layout;
  for (GlobalVariable &variable : program.globals())
    if (shared.contains(&variable))
      layout.append(variable);
  return layout;
}

llvm::Error lower_globals(Module &program, StringRef kernel_name) {
  const VariableLayout layout = lay_out_globals(program);
  if (kernel_name == globals_initializer)
    add_globals_initializer(program, layout);
  Function *kernel = program.getFunction(kernel_name);
  if (!kernel || !is_kernel(*kernel))
    return createStringError("the program has no kernel named '" + kernel_name + "'");
  if (layout.offsets.empty())
    return llvm::Error::success();
  SmallVector<Constant *> variables;
  for (GlobalVariable *variable : make_first_range(layout.offsets)) {
    variable->setInitializer(PoisonValue::get(variable->getValueType()));
    variables.push_back(variable);
  }
  // A lazily loaded module shows no uses in functions that have not been read, so all that the kernel reaches is read
  // now.
  if (llvm::Error error = reachable_from(kernel).takeError())
    return error;
  convertUsersOfConstantsToInstructions(variables);

  Function &getter = declare_buffer_getter(program);
  for (const auto &[variable, offset] : layout.offsets) {
    DenseMap<Function *, Value *> addresses;
    for (Use &use : make_early_inc_range(variable->uses())) {
      auto *user = dyn_cast<Instruction>(use.getUser());
      if (!user)
        continue;
      Value *&address = addresses[user->getFunction()];
      if (!address) {
        BasicBlock &entry = user->getFunction()->getEntryBlock();
        IRBuilder<> builder(&entry, entry.getFirstNonPHIOrDbgOrAlloca());
        address = builder.CreateAddrSpaceCast(
            builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), builder.CreateCall(&getter), offset),
            variable->getType());
      }
      use.set(address);
    }
  }
  return llvm::Error::success();
}

} // namespace rvx::compiler
