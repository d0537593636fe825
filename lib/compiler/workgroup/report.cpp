#include "workgroup/report.h"

#include <llvm/IR/Module.h>

using namespace llvm;

namespace rvx::compiler {

void emit_report(IRBuilderBase &builder, const Report &report) {
  Type *type = builder.getInt64Ty();
  const auto word = [&](Value *value) { return value ? builder.CreateZExt(value, type) : builder.getInt64(0); };
  const FunctionCallee abort = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      "__rvx_abort", builder.getVoidTy(), type, type, type, type, type, type);
  // The first three fields of a CheckFailure share one word.
  Value *first =
      builder.CreateOr(builder.CreateShl(word(report.work_item), 8 * offsetof(CheckFailure, work_item)),
                       Log2(report.alignment) << 8 * offsetof(CheckFailure, alignment_log2) | uint64_t(report.kind));
  CallInst *call = builder.CreateCall(abort, {first, word(report.address), word(report.bytes),
                                              word(report.object_begin), word(report.object_bytes), word(report.name)});
  call->setCannotMerge();
  call->setDoesNotReturn();
  builder.CreateUnreachable();
}

void report_barrier_if(IRBuilderBase &builder, Value *condition, const DebugLoc &barrier, Value *waiting_item,
                       Value *absent_item) {
  Function *function = builder.GetInsertBlock()->getParent();
  BasicBlock *failed = BasicBlock::Create(builder.getContext(), "failed", function);
  BasicBlock *passed = BasicBlock::Create(builder.getContext(), "passed", function);
  builder.CreateCondBr(condition, failed, passed);
  IRBuilder<> reporter(failed);
  reporter.SetCurrentDebugLocation(barrier);
  emit_report(reporter, {CheckKind::Barrier, waiting_item, absent_item});
  builder.SetInsertPoint(passed);
}

} // namespace rvx::compiler
