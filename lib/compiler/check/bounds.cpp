// Exact bounds checks, for --check: each access is tested against the object that its pointer belongs to.
#include "check/bounds.h"

#include "check/accesses.h"
#include "check/objects.h"
#include "workgroup/report.h"
#include "workgroup/work_item.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

void check(const MemoryAccess &access, Objects &objects, WorkItem &work_item) {
  IRBuilderBase &builder = work_item.builder;
  builder.SetInsertPoint(access.instruction);
  Value *start = builder.CreatePtrToInt(access.pointer, builder.getInt64Ty());
  Value *bytes = builder.CreateZExt(access.bytes, builder.getInt64Ty());
  const auto [begin, size, writable_size, object] = objects.around(access.pointer);
  // One unsigned comparison tests both ends, since an address below the object gives a huge offset.
  Value *limit = builder.CreateBinaryIntrinsic(Intrinsic::usub_sat, access.writes ? writable_size : size,
                                               builder.CreateSub(bytes, builder.getInt64(1)));
  Value *is_outside = builder.CreateICmpUGE(builder.CreateSub(start, begin), limit);
  Value *is_misaligned = builder.CreateIsNotNull(builder.CreateAnd(start, access.alignment.value() - 1));
  Value *fails = builder.CreateAnd(builder.CreateOr(is_outside, is_misaligned), builder.CreateIsNotNull(bytes));

  Instruction *end = SplitBlockAndInsertIfThen(fails, access.instruction, true);
  builder.SetInsertPoint(end->getParent());
  end->eraseFromParent();
  builder.SetCurrentDebugLocation(access.instruction->getDebugLoc());
  emit_report(builder, {access.writes ? CheckKind::Write : CheckKind::Read, work_item.local_linear_id(), start, bytes,
                        begin, size, object, access.alignment});
}

} // namespace

void add_bounds_checks(const ItemFunction &item, const KernelInfo &info, const Variant &variant) {
  assert(volume(item.chunk) == 1 && "only code for one work-item is instrumented");
  Function &function = *item.function;
  EliminateUnreachableBlocks(function);
  // An address that left its object by an `inbounds` step would be poison, and its check could be dropped.
  for (Instruction &instruction : instructions(function))
    if (auto *step = dyn_cast<GetElementPtrInst>(&instruction); step && !is_private(step))
      step->setNoWrapFlags(GEPNoWrapFlags::none());
  IRBuilder<> builder(function.getContext());
  Objects objects(function, info, builder);
  WorkItem work_item(builder, variant, item.grid, info.argument_bytes);
  for (const MemoryAccess &access : find_shared_accesses(function))
    check(access, objects, work_item);
}

} // namespace rvx::compiler
