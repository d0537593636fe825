// Emits the RVX_ECALL_ABORT of a failed check.
#pragma once

#include "rvx/compiler/checks.h"

#include <llvm/IR/IRBuilder.h>

namespace rvx::compiler {

/// The fields of a CheckFailure, as integers. Those that are null are 0.
struct Report {
  CheckKind kind;
  llvm::Value *work_item = nullptr, *address = nullptr, *bytes = nullptr;
  llvm::Value *object_begin = nullptr, *object_bytes = nullptr, *name = nullptr;
  llvm::Align alignment;
};

/// Ends the builder's block with the report.
void emit_report(llvm::IRBuilderBase &builder, const Report &report);

/// The builder is at the end of a block without a terminator, and is left at the end of another.
void report_barrier_if(llvm::IRBuilderBase &builder, llvm::Value *condition, const llvm::DebugLoc &barrier,
                       llvm::Value *waiting_item, llvm::Value *absent_item);

} // namespace rvx::compiler
