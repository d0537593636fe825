// Legal when:
// - For an invariant load: it reads the argument block, the group context or a constant variable. The kernel cannot
//   name the first two, and gets a copy of each struct argument.
// - For a dropped store: it is neither volatile nor atomic, the argument has scratch_attribute, and the kernel does
//   nothing with that pointer but store through it.
// - For skipping the padding of a grid: the kernel has no barrier, and cannot ask about its group.
// - For `norecurse` and for dropping `convergent`: all that reaches a work-item built-in has been inlined.
#include "workgroup/item_function.h"

#include "attributes.h"
#include "rvx_protocol.h"
#include "workgroup/builtins.h"
#include "workgroup/debug_variables.h"
#include "workgroup/inlining.h"
#include "workgroup/locals.h"
#include "workgroup/progress.h"
#include "workgroup/work_item.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/FormatVariadic.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

Size3 read_size(const Function &function, StringRef attribute, Size3 size) {
  SmallVector<StringRef, 3> numbers;
  function.getFnAttribute(attribute).getValueAsString().split(numbers, ',', -1, false);
  for (auto [number, extent] : zip(numbers, size))
    number.getAsInteger(10, extent);
  return size;
}

Function *declare_item_function(Function &kernel, const KernelInfo &info, const Variant &variant) {
  LLVMContext &context = kernel.getContext();
  Type *pointer = PointerType::getUnqual(context);
  IntegerType *group_id = Type::getInt64Ty(context); // as rvx_workgroup_function has it, whatever size_t is
  Function *item = Function::Create(
      FunctionType::get(Type::getVoidTy(context), {pointer, pointer, group_id, group_id, group_id}, false),
      GlobalValue::ExternalLinkage, "_pocl_kernel_" + info.name + "_workgroup", kernel.getParent());
  item->setDoesNotThrow();
  item->setDoesNotRecurse();
  item->setDSOLocal(true);
  for (Attribute attribute : kernel.getAttributes().getFnAttrs())
    if (attribute.isStringAttribute())
      item->addFnAttr(attribute);

  const auto describe_block = [&](ItemParameter parameter, StringRef name, uint64_t bytes, uint64_t alignment) {
    item->getArg(parameter)->setName(name);
    item->addParamAttrs(parameter, AttrBuilder(context)
                                       .addAttribute(Attribute::NoAlias)
                                       .addAttribute(Attribute::ReadOnly)
                                       .addAttribute(Attribute::NoUndef)
                                       .addDereferenceableAttr(bytes)
                                       .addAlignmentAttr(alignment));
  };
  describe_block(ArgumentsParameter, "arguments", info.argument_bytes, argument_block_alignment.value());
  describe_block(ContextParameter, "context", sizeof(rvx_group_context), alignof(rvx_group_context));
  for (unsigned dimension = 0; dimension < 3; ++dimension) {
    Argument *group = item->getArg(FirstGroupIdParameter + dimension);
    group->setName(Twine("group_") + Twine("xyz"[dimension]));
    group->addAttr(Attribute::NoUndef);
    if (variant.small_grid)
      group->addAttr(
          Attribute::get(context, Attribute::Range,
                         ConstantRange(APInt(group_id->getBitWidth(), 0),
                                       APInt(group_id->getBitWidth(), INT32_MAX / variant.local_size[dimension]))));
  }
  return item;
}

void describe_argument(LoadInst &load, const PointerArgument &argument) {
  IRBuilder<> builder(&load);
  load.setMetadata(argument_metadata,
                   MDNode::get(load.getContext(), {ConstantAsMetadata::get(builder.getInt32(argument.index)),
                                                   ConstantAsMetadata::get(builder.getInt1(argument.is_restrict)),
                                                   ConstantAsMetadata::get(builder.getInt1(argument.is_scratch))}));
}

Value *read_argument(IRBuilderBase &builder, const Argument &argument, const ArgumentInfo &info) {
  Function &item = *builder.GetInsertBlock()->getParent();
  if (info.kind == ArgumentKind::LocalPointer)
    return declare_local_argument(*item.getParent(), argument.getArgNo(), info.offset);
  if (Type *type = argument.getParamByValType()) {
    AllocaInst *copy = builder.CreateAlloca(type);
    copy->setAlignment(std::max(copy->getAlign(), argument.getParamAlign().valueOrOne()));
    Value *source =
        builder.CreateConstInBoundsGEP1_64(builder.getInt8Ty(), item.getArg(ArgumentsParameter), info.offset);
    builder.CreateMemCpy(copy, copy->getAlign(), source, commonAlignment(argument_block_alignment, info.offset),
                         info.size);
    return copy;
  }
  LoadInst *load = load_parameter(builder, ArgumentsParameter, info.offset, argument.getType());
  load->setName(info.name);
  const bool is_scratch =
      argument.getParent()->getAttributes().getParamAttr(argument.getArgNo(), scratch_attribute).isValid();
  if (info.kind == ArgumentKind::GlobalPointer || info.kind == ArgumentKind::ConstantPointer)
    describe_argument(*load, {argument.getArgNo(), info.is_restrict, is_scratch});
  return load;
}

/// Clang makes every function convergent, which holds back loop optimisations. Only the primitives need to be.
void drop_convergence(Module &module) {
  for (Function &function : module) {
    function.setNotConvergent();
    for (Instruction &instruction : instructions(function))
      if (auto *call = dyn_cast<CallBase>(&instruction))
        call->setNotConvergent();
  }
}

SmallVector<CallInst *> builtin_calls(Function &item) {
  SmallVector<CallInst *> calls;
  for (Instruction &instruction : instructions(item))
    if (auto *call = dyn_cast<CallInst>(&instruction))
      if (Function *callee = call->getCalledFunction();
          callee && callee->isDeclaration() && is_work_item_builtin(callee->getName()))
        calls.push_back(call);
  return calls;
}

/// Sub-groups are runs of linear ids, so one that would span two rows needs the group laid out as one row.
Size3 choose_grid(bool has_sub_groups, const Size3 &local_size) {
  return has_sub_groups && local_size[0] % sub_group_size != 0 ? Size3{volume(local_size), 1, 1} : local_size;
}

/// Makes the work-items past the end of a padded grid return at once. The builder is after the loads of the arguments.
void skip_padding(WorkItem &item) {
  BasicBlock &entry = *item.builder.GetInsertBlock();
  Value *inside = item.is_inside_whole_grid();
  const BasicBlock::iterator body = item.builder.GetInsertPoint();
  // Private variables have to stay in the first block.
  for (Instruction &instruction : make_early_inc_range(make_range(std::next(body), entry.end())))
    if (isa<AllocaInst>(instruction))
      instruction.moveBefore(entry.begin());
  BasicBlock *work = entry.splitBasicBlock(body, "inside");
  BasicBlock *done = BasicBlock::Create(entry.getContext(), "padding", entry.getParent());
  ReturnInst::Create(entry.getContext(), done);
  entry.getTerminator()->eraseFromParent();
  BranchInst::Create(work, done, inside, &entry);
}

/// The stores through `pointer`, if it has no other use.
SmallVector<Instruction *> stores_if_nothing_else(Instruction &pointer) {
  SmallVector<Instruction *> stores;
  SetVector<Instruction *> derived;
  derived.insert(&pointer);
  for (size_t next = 0; next < derived.size(); ++next)
    for (Use &use : derived[next]->uses()) {
      auto *user = cast<Instruction>(use.getUser());
      if (isa<GetElementPtrInst, AddrSpaceCastInst>(user))
        derived.insert(user);
      else if (isa<StoreInst>(user) && cast<StoreInst>(user)->isSimple() &&
               use.getOperandNo() == StoreInst::getPointerOperandIndex())
        stores.push_back(user);
      else
        return {};
    }
  return stores;
}

/// Whether the memory cannot change during a launch. The only Arguments here are the argument block and the group
/// context. The buffer behind a `constant` kernel argument does not count, since it may be passed as a `global` one
/// too.
bool is_invariant(const Value &object) {
  const auto *variable = dyn_cast<GlobalVariable>(&object);
  return variable ? variable->isConstant() : isa<Argument>(object);
}

} // namespace

ItemFunction ItemFunction::of(Function &function, const Variant &variant) {
  return {&function, read_size(function, grid_attribute, variant.local_size),
          read_size(function, chunk_attribute, {1, 1, 1})};
}

void ItemFunction::record() const {
  function->addFnAttr(grid_attribute, formatv("{0:$[,]}", make_range(grid.begin(), grid.end())).str());
  function->addFnAttr(chunk_attribute, formatv("{0:$[,]}", make_range(chunk.begin(), chunk.end())).str());
}

Expected<ItemFunction> make_item_function(Function &kernel, const KernelInfo &info, const Target &target,
                                          const Variant &variant) {
  if (kernel.arg_size() != info.arguments.size())
    return createStringError("the kernel does not have the arguments that its program lists");
  if (info.uses_work_group && is_contained(variant.padded, true))
    return createStringError("a kernel that can see its work-group cannot run on a padded grid");
  declare_local_variables(*kernel.getParent());
  if (auto error = inline_required(kernel))
    return error;
  drop_convergence(*kernel.getParent());

  Function *function = declare_item_function(kernel, info, variant);
  function->splice(function->end(), &kernel);
  function->setSubprogram(kernel.getSubprogram());
  IRBuilder<> builder(&*function->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  builder.SetCurrentDebugLocation({});
  for (Argument &argument : kernel.args())
    argument.replaceAllUsesWith(read_argument(builder, argument, info.arguments[argument.getArgNo()]));
  kernel.replaceAllUsesWith(PoisonValue::get(kernel.getType()));
  kernel.eraseFromParent();

  const SmallVector<CallInst *> calls = builtin_calls(*function);
  const bool has_sub_groups =
      any_of(calls, [](CallInst *call) { return call->getCalledFunction()->getName().contains("sub_group"); });
  const Size3 grid = choose_grid(has_sub_groups, variant.local_size);
  if (has_sub_groups)
    function->addFnAttr(sub_group_attribute);
  WorkItem item(builder, variant, grid, info.argument_bytes);
  if (variant.debug)
    describe_ids(item);
  if (is_contained(variant.padded, true))
    skip_padding(item);
  for (CallInst *call : calls)
    if (!lower_builtin(*call, item, target))
      return createStringError("the built-in function '" + call->getCalledFunction()->getName() +
                               "' is called with the wrong types");
  if (!calls_of(*function, {Primitive::Barrier, Primitive::SubGroupBarrier, Primitive::Ballot, Primitive::Shuffle})
           .empty())
    function->setConvergent();
  return ItemFunction{function, grid};
}

std::optional<PointerArgument> pointer_argument(const Value &value) {
  const auto *load = dyn_cast<LoadInst>(&value);
  const MDNode *node = load ? load->getMetadata(argument_metadata) : nullptr;
  if (!node)
    return std::nullopt;
  const auto field = [&](unsigned index) {
    return mdconst::extract<ConstantInt>(node->getOperand(index))->getZExtValue();
  };
  return PointerArgument{unsigned(field(0)), field(1) != 0, field(2) != 0};
}

void mark_restrict(LoadInst &load) {
  if (const auto argument = pointer_argument(load))
    describe_argument(load, {argument->index, true, argument->is_scratch});
}

bool drop_unread_stores(Function &item) {
  SmallVector<Instruction *> unread;
  for (Instruction &instruction : instructions(item))
    if (auto argument = pointer_argument(instruction); argument && argument->is_scratch)
      append_range(unread, stores_if_nothing_else(instruction));
  for (Instruction *store : unread)
    store->eraseFromParent();
  return !unread.empty();
}

void mark_invariant_loads(Function &item) {
  for (Instruction &instruction : instructions(item))
    if (auto *load = dyn_cast<LoadInst>(&instruction); load && load->isSimple())
      if (is_invariant(*getUnderlyingObject(load->getPointerOperand())))
        load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(item.getContext(), {}));
}

} // namespace rvx::compiler
