// LLVM's own pipelines.
#pragma once

#include "ir/machine.h"
#include "ir/pass_runner.h"

namespace rvx::compiler {

struct LlvmVectorizers {
  bool loops = false;
  bool blocks = false; ///< the SLP vectoriser
};

/// Simplifies the item function. It makes no vector code, and unrolls only loops that then vanish.
void optimize_item(llvm::Module &module, const Machine &machine, PassRunner &runner);

/// Moves loads of `constant` arguments out of the loops of a work-group function, and moves no load later. Legal when
/// reads_constants_first was true for the item function: a write that such a load then passes is another work-item's,
/// with no barrier in between, so it would be a race if it were to the same place.
void hoist_constant_loads(llvm::Function &work_group, const Machine &machine, PassRunner &runner);

void optimize_work_group(llvm::Module &module, const Machine &machine, PassRunner &runner, LlvmVectorizers vectorizers);

} // namespace rvx::compiler
