#pragma once

#include "codegen/machine.h"
#include "frontend/frontend.h"
#include "rvx/compiler/fusion.h"

namespace rvx::compiler {

/// A kernel in a module of its own. Summaries and merged kernels start from this, so both see the same code.
struct OpenKernel {
  ModulePointer module;
  llvm::Function *function = nullptr;
  Machine machine;
};

Outcome<OpenKernel> open_kernel(Session &session, const KernelSource &source);

} // namespace rvx::compiler
