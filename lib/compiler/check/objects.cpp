// Each pointer gets the bounds of the object that it is derived from: an argument's are in the CheckTable, and a
// variable's are known here. Where a phi or a select chooses between pointers, another chooses between their bounds.
// For a pointer that was loaded or made from an integer, the code searches all objects at run time.
//
// The arithmetic is in 64 bits for any width of pointer, because CheckRange and CheckFailure are.
#include "check/objects.h"

#include "check/accesses.h"
#include "rvx/compiler/checks.h"
#include "workgroup/item_function.h"
#include "workgroup/locals.h"
#include "workgroup/work_item.h"

#include <llvm/ADT/StringExtras.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

/// Whether every object that `pointer` may be derived from has known bounds.
bool has_known_origin(Value *pointer) {
  SetVector<Value *> origins;
  origins.insert(strip_offsets(pointer));
  for (size_t next = 0; next < origins.size(); ++next) {
    Value *origin = origins[next];
    if (isa<PHINode, SelectInst>(origin)) {
      for (Value *choice : drop_begin(cast<User>(origin)->operands(), isa<SelectInst>(origin)))
        origins.insert(strip_offsets(choice));
    } else if (!isa<GlobalVariable, AllocaInst, UndefValue, ConstantPointerNull>(origin) &&
               !pointer_argument(*origin)) {
      return false;
    }
  }
  return true;
}

/// `ptr find(ptr ranges, i64 count, i64 address)`: the last range that begins at or below the address, else the first.
Function *define_search(Module &module) {
  IRBuilder<> builder(module.getContext());
  Type *word = builder.getInt64Ty(), *pointer = builder.getPtrTy(GlobalSpace),
       *range = ArrayType::get(word, sizeof(CheckRange) / sizeof(uint64_t));
  Function *search = Function::Create(FunctionType::get(pointer, {pointer, word, word}, false),
                                      GlobalValue::InternalLinkage, "rvx.find_allocation", module);
  search->addFnAttr(Attribute::NoInline);
  const auto block = [&](StringRef name) { return BasicBlock::Create(module.getContext(), name, search); };
  BasicBlock *entry = block("entry"), *test = block("test"), *halve = block("halve"), *found = block("found");
  builder.SetInsertPoint(entry);
  builder.CreateBr(test);
  builder.SetInsertPoint(test);
  PHINode *first = builder.CreatePHI(pointer, 2), *count = builder.CreatePHI(word, 2);
  builder.CreateCondBr(builder.CreateICmpUGT(count, builder.getInt64(1)), halve, found);
  builder.SetInsertPoint(halve);
  Value *half = builder.CreateLShr(count, 1), *middle = builder.CreateGEP(range, first, half);
  Value *is_after = builder.CreateICmpULE(builder.CreateLoad(word, middle), search->getArg(2));
  first->addIncoming(search->getArg(0), entry);
  first->addIncoming(builder.CreateSelect(is_after, middle, first), halve);
  count->addIncoming(search->getArg(1), entry);
  count->addIncoming(builder.CreateSub(count, half), halve);
  builder.CreateBr(test);
  builder.SetInsertPoint(found);
  builder.CreateRet(first);
  return search;
}

} // namespace

Objects::Objects(Function &function, const KernelInfo &info, IRBuilderBase &builder)
    : function(function), module(*function.getParent()), info(info), builder(builder) {
  for (GlobalVariable &variable : module.globals())
    if (variable.getAddressSpace() == LocalSpace || !variable.isDeclaration())
      variables.push_back(&variable);
}

Objects::Bounds Objects::around(Value *pointer) {
  return has_known_origin(pointer) ? bounds_of(pointer) : nearest_object(pointer, address(pointer));
}

Value *Objects::table_entry(uint64_t offset) {
  Value *table =
      load_parameter(builder, ArgumentsParameter, offsetof(ArgumentHeader, check_table), builder.getPtrTy(GlobalSpace));
  return builder.CreateConstGEP1_64(builder.getInt8Ty(), table, offset);
}

Value *Objects::argument_range(unsigned index) { return table_entry(sizeof(CheckTable) + index * sizeof(CheckRange)); }

Value *Objects::read(Value *record, uint64_t offset) {
  LoadInst *load =
      builder.CreateLoad(builder.getInt64Ty(), builder.CreateConstGEP1_64(builder.getInt8Ty(), record, offset));
  load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(builder.getContext(), {}));
  return load;
}

Objects::Bounds Objects::read_range(Value *range, Value *name) {
  return {read(range, offsetof(CheckRange, begin)), read(range, offsetof(CheckRange, bytes)),
          read(range, offsetof(CheckRange, writable_bytes)), name};
}

Value *Objects::address(Value *pointer) { return builder.CreatePtrToInt(pointer, builder.getInt64Ty()); }

/// Puts `text` among the module's constants, and gives its offset in kernel.so, from which the host reads it for a
/// report. Read-only data is in the file's first segment, so its distance from the ELF header in memory is that
/// offset.
Value *Objects::name(const Twine &text) {
  auto *header = cast<GlobalVariable>(module.getOrInsertGlobal("__ehdr_start", builder.getInt8Ty()));
  header->setVisibility(GlobalValue::HiddenVisibility);
  return builder.CreateSub(address(builder.CreateGlobalString(text.str())), address(header));
}

Value *Objects::argument_name(unsigned index) {
  const std::string &known = info.arguments[index].name;
  return name("argument " + Twine(index) + (known.empty() ? "" : ", `" + known + "`"));
}

Objects::Bounds Objects::variable_bounds(GlobalVariable &variable) {
  if (auto index = local_argument_index(variable)) {
    Value *bytes = read(argument_range(*index), offsetof(CheckRange, bytes));
    return {address(&variable), bytes, bytes, argument_name(*index)};
  }
  Value *bytes = builder.getInt64(module.getDataLayout().getTypeAllocSize(variable.getValueType()));
  const bool is_read_only = variable.isConstant() || variable.getAddressSpace() == ConstantSpace;
  // Clang calls a function's variable `function.variable`.
  auto [scope, inner] = variable.getName().split('.');
  return {address(&variable), bytes, is_read_only ? builder.getInt64(0) : bytes,
          name(Twine(variable.getAddressSpace() == LocalSpace ? "local" : "constant") + " variable `" +
               (inner.empty() || isDigit(inner.front()) ? scope : inner.split('.').first) + "`")};
}

Objects::Bounds Objects::object_bounds(Value &object) {
  builder.SetInsertPoint(&function.getEntryBlock().front());
  Value *zero = builder.getInt64(0);
  if (auto *variable = dyn_cast<GlobalVariable>(&object))
    return variable_bounds(*variable);
  if (auto argument = pointer_argument(object))
    return read_range(argument_range(argument->index), argument_name(argument->index));
  // Private memory is not checked, and nothing may be accessed through a null or undefined pointer.
  Value *bytes = isa<AllocaInst>(object) ? builder.getInt64(UINT64_MAX) : zero;
  return {zero, bytes, bytes, zero};
}

Objects::Bounds Objects::bounds_of(Value *pointer) {
  Value *origin = strip_offsets(pointer);
  if (auto found = known.find(origin); found != known.end())
    return found->second;
  const IRBuilderBase::InsertPointGuard guard(builder);
  Bounds bounds{};
  if (auto *phi = dyn_cast<PHINode>(origin)) {
    builder.SetInsertPoint(phi);
    for (Value *&field : bounds)
      field = builder.CreatePHI(builder.getInt64Ty(), phi->getNumIncomingValues());
    known[origin] = bounds;
    for (Use &incoming : phi->incoming_values())
      for (auto [field, value] : zip(bounds, bounds_of(incoming)))
        cast<PHINode>(field)->addIncoming(value, phi->getIncomingBlock(incoming));
  } else if (auto *select = dyn_cast<SelectInst>(origin)) {
    const Bounds first = bounds_of(select->getTrueValue()), second = bounds_of(select->getFalseValue());
    builder.SetInsertPoint(select);
    for (auto [field, a, b] : zip(bounds, first, second))
      field = builder.CreateSelect(select->getCondition(), a, b);
  } else {
    bounds = object_bounds(*origin);
  }
  return known[origin] = bounds;
}

/// The bounds of the object that begins nearest below `start`, among all that `pointer` may point to.
Objects::Bounds Objects::nearest_object(Value *pointer, Value *start) {
  const unsigned declared = pointer->getType()->getPointerAddressSpace();
  const unsigned space = declared == PrivateSpace ? GenericSpace : declared;
  Value *zero = builder.getInt64(0);
  Bounds nearest{zero, zero, zero, zero};
  const auto consider = [&](const Bounds &object, Value *exists) {
    Value *is_nearer =
        builder.CreateAnd(builder.CreateICmpULE(object[0], start), builder.CreateICmpUGT(object[0], nearest[0]));
    is_nearer = builder.CreateAnd(is_nearer, exists);
    for (auto [field, value] : zip(nearest, object))
      field = builder.CreateSelect(is_nearer, value, field);
  };
  for (GlobalVariable *variable : variables)
    if (variable->getAddressSpace() == space || space == GenericSpace)
      consider(bounds_of(variable), builder.getTrue());
  if (space != LocalSpace) {
    if (!search)
      search = define_search(module);
    Value *count = read(table_entry(0), offsetof(CheckTable, allocation_count)), *any = builder.CreateIsNotNull(count);
    Value *range = builder.CreateCall(search, {argument_range(info.arguments.size()), count, start});
    range = builder.CreateSelect(any, range, table_entry(0));
    consider(read_range(range, zero), any);
  }
  if (space == GenericSpace) {
    Value *top = address(builder.CreateIntrinsic(Intrinsic::frameaddress, builder.getPtrTy(), builder.getInt32(0)));
    Value *bottom = address(builder.CreateStackSave());
    Value *frame_bytes = builder.CreateSub(top, bottom);
    consider({bottom, frame_bytes, frame_bytes, zero}, builder.getTrue());
    // A struct argument that is only read stays in the argument block.
    consider({address(function.getArg(ArgumentsParameter)), builder.getInt64(info.argument_bytes), zero, zero},
             builder.getTrue());
  }
  return nearest;
}

} // namespace rvx::compiler
