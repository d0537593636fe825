#include "check/probe.h"

#include "check/accesses.h"
#include "rvx/kernel/printf_record.h"
#include "rvx_protocol.h"
#include "workgroup/work_item.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

using Kind = ProbeEvent::Kind;

Value *load_log(IRBuilderBase &builder) {
  return load_parameter(builder, ArgumentsParameter, offsetof(ArgumentHeader, check_table),
                        builder.getPtrTy(GlobalSpace));
}

Value *field(IRBuilderBase &builder, Value *record, uint64_t offset) {
  return builder.CreateConstGEP1_64(builder.getInt8Ty(), record, offset);
}

/// The lanes of a vector that Clang leaves undefined, as it does to store three elements in the room of four.
SmallVector<unsigned> undefined_lanes(Value &value) {
  SmallVector<unsigned> lanes;
  const auto *type = dyn_cast<FixedVectorType>(value.getType());
  if (!type || type->getElementType()->isPointerTy() || type->getScalarSizeInBits() % 8 != 0)
    return lanes;
  for (unsigned lane = 0; lane < type->getNumElements(); ++lane)
    if (isa_and_present<UndefValue>(findScalarElement(&value, lane)))
      lanes.push_back(lane);
  return lanes;
}

void fill_lanes(StoreInst &store, Value *fill) {
  IRBuilder<> builder(&store);
  Value *vector = store.getValueOperand();
  for (const unsigned lane : undefined_lanes(*vector)) {
    Type *element = vector->getType()->getScalarType();
    Value *bytes = builder.CreateVectorSplat(element->getScalarSizeInBits() / 8, fill);
    vector = builder.CreateInsertElement(vector, builder.CreateBitCast(bytes, element), lane);
  }
  store.setOperand(0, vector);
}

bool has_relaxed_math(const Instruction &instruction) {
  if (!isa<FPMathOperator>(instruction))
    return false;
  FastMathFlags flags = instruction.getFastMathFlags();
  flags.setAllowContract(false);
  return flags.any();
}

/// `void append(ptr log, ...)`, which takes the fields of a ProbeEvent in order.
Function *define_append(Module &module) {
  IRBuilder<> builder(module.getContext());
  Type *word = builder.getInt64Ty(), *half_word = builder.getInt16Ty();
  auto *event = StructType::get(word, word, builder.getInt32Ty(), half_word, half_word);
  SmallVector<Type *> parameters{builder.getPtrTy(GlobalSpace)};
  append_range(parameters, event->elements());
  Function *append = Function::Create(FunctionType::get(builder.getVoidTy(), parameters, false),
                                      GlobalValue::InternalLinkage, "rvx.append_event", module);
  append->addFnAttr(Attribute::NoInline);
  const auto block = [&](StringRef name) { return BasicBlock::Create(module.getContext(), name, append); };
  BasicBlock *entry = block("entry"), *reserve = block("reserve"), *write = block("write"), *done = block("done");
  builder.SetInsertPoint(entry);
  Value *log = append->getArg(0);
  Value *count = field(builder, log, offsetof(ProbeLog, count));
  Value *capacity = builder.CreateLoad(word, field(builder, log, offsetof(ProbeLog, capacity)));
  // Once an event is lost the harts stop counting, so that they do not compete for the counter at every access.
  LoadInst *so_far = builder.CreateLoad(word, count);
  so_far->setAtomic(AtomicOrdering::Monotonic);
  builder.CreateCondBr(builder.CreateICmpUGT(so_far, capacity), done, reserve);
  builder.SetInsertPoint(reserve);
  Value *index =
      builder.CreateAtomicRMW(AtomicRMWInst::Add, count, builder.getInt64(1), MaybeAlign(), AtomicOrdering::Monotonic);
  builder.CreateCondBr(builder.CreateICmpULT(index, capacity), write, done);
  builder.SetInsertPoint(write);
  Value *slot = builder.CreateGEP(event, field(builder, log, sizeof(ProbeLog)), index);
  for (unsigned member = 0; member < event->getNumElements(); ++member)
    builder.CreateStore(append->getArg(member + 1), builder.CreateStructGEP(event, slot, member));
  builder.CreateBr(done);
  builder.SetInsertPoint(done);
  builder.CreateRetVoid();
  return append;
}

Value *linear_group_id(IRBuilderBase &builder, Function &function) {
  Value *id = builder.getInt64(0);
  for (unsigned dimension = 3; dimension-- > 0;) {
    Value *count =
        load_parameter(builder, ContextParameter,
                       offsetof(rvx_group_context, num_groups) + dimension * sizeof(uint64_t), id->getType());
    id = builder.CreateAdd(builder.CreateMul(id, count), function.getArg(FirstGroupIdParameter + dimension));
  }
  return id;
}

/// Sets ProbeLog::has_atomics, unless the write is to printf's buffer: printf reserves its records atomically, which
/// says nothing about the kernel's own results.
void note_atomic_write(IRBuilderBase &builder, Value *log, Value *address) {
  Type *word = builder.getInt64Ty();
  Value *printf_buffer = load_parameter(builder, ArgumentsParameter, offsetof(ArgumentHeader, printf_buffer), word);
  Value *is_outside_printf =
      builder.CreateICmpUGE(builder.CreateSub(address, printf_buffer), builder.getInt64(sizeof(kernel::PrintfBuffer)));
  builder.CreateAtomicRMW(AtomicRMWInst::Or, field(builder, log, offsetof(ProbeLog, has_atomics)),
                          builder.CreateZExt(is_outside_printf, word), MaybeAlign(), AtomicOrdering::Monotonic);
}

Kind kind_of(const MemoryAccess &access) {
  if (access.instruction->isAtomic())
    return access.writes ? Kind::AtomicWrite : Kind::AtomicRead;
  return access.writes ? Kind::Write : Kind::Read;
}

} // namespace

void fill_uninitialized(const ItemFunction &item, const KernelInfo &info, const Variant &variant) {
  assert(volume(item.chunk) == 1 && "only code for one work-item is instrumented");
  Function &function = *item.function;
  const SmallVector<Instruction *> original(make_pointer_range(instructions(function)));
  IRBuilder<> builder(&function.getEntryBlock().front());
  Value *log = load_log(builder);
  Value *fill = builder.CreateLoad(builder.getInt8Ty(), field(builder, log, offsetof(ProbeLog, fill)));

  // The group's first work-item fills local memory, since in scalar code it starts before the others. The fill is
  // volatile so that log_accesses can recognise it.
  Value *is_first = builder.CreateIsNull(WorkItem(builder, variant, item.grid, info.argument_bytes).local_linear_id());
  Value *local_bytes = builder.CreateLoad(builder.getInt64Ty(), field(builder, log, offsetof(ProbeLog, local_bytes)));
  builder.CreateMemSet(load_parameter(builder, ContextParameter, offsetof(rvx_group_context, local_memory),
                                      builder.getPtrTy(LocalSpace)),
                       fill, builder.CreateSelect(is_first, local_bytes, builder.getInt64(0)), MaybeAlign(), true);

  for (Instruction *instruction : original) {
    if (instruction->isLifetimeStartOrEnd()) { // it would make the variable undefined again
      instruction->eraseFromParent();
    } else if (auto *store = dyn_cast<StoreInst>(instruction)) {
      fill_lanes(*store, fill);
    } else if (auto *variable = dyn_cast<AllocaInst>(instruction)) {
      builder.SetInsertPoint(variable->getNextNode());
      if (const auto bytes = variable->getAllocationSize(function.getDataLayout()))
        builder.CreateMemSet(variable, fill, bytes->getFixedValue(), variable->getAlign());
    }
  }
}

void log_accesses(const ItemFunction &item, const KernelInfo &info, const Variant &variant) {
  assert(volume(item.chunk) == 1 && "only code for one work-item is instrumented");
  Function &function = *item.function;
  // The filling of local memory is not one of the kernel's own accesses.
  SmallVector<MemoryAccess> accesses = find_shared_accesses(function);
  erase_if(accesses, [](const MemoryAccess &access) {
    return isa<MemSetInst>(access.instruction) && access.instruction->isVolatile();
  });
  IRBuilder<> builder(&function.getEntryBlock().front());
  Value *log = load_log(builder), *group = linear_group_id(builder, function);
  if (any_of(*function.getParent(), [](Function &each) { return any_of(instructions(each), has_relaxed_math); }))
    builder.CreateStore(builder.getInt64(1), field(builder, log, offsetof(ProbeLog, has_relaxed_math)));

  Function *append = define_append(*function.getParent());
  WorkItem work_item(builder, variant, item.grid, info.argument_bytes);
  const auto note = [&](Kind kind, Value *address, Value *bytes) {
    builder.CreateCall(append, {log, address, group, builder.CreateZExtOrTrunc(bytes, builder.getInt32Ty()),
                                builder.CreateTrunc(work_item.local_linear_id(), builder.getInt16Ty()),
                                builder.getInt16(uint16_t(kind))});
  };
  for (const MemoryAccess &access : accesses) {
    builder.SetInsertPoint(access.instruction);
    Value *address = builder.CreatePtrToInt(access.pointer, builder.getInt64Ty());
    note(kind_of(access), address, access.bytes);
    if (kind_of(access) == Kind::AtomicWrite)
      note_atomic_write(builder, log, address);
  }
  for (CallInst *barrier : calls_of(function, {Primitive::Barrier, Primitive::SubGroupBarrier})) {
    builder.SetInsertPoint(barrier);
    note(primitive_of(*barrier) == Primitive::Barrier ? Kind::Barrier : Kind::SubGroupBarrier, builder.getInt64(0),
         builder.getInt32(0));
  }
}

} // namespace rvx::compiler
