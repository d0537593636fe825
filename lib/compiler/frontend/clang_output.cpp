// Clang shapes its output for GPUs in ways that this device has no use for. Undoing them leaves one form of program.bc,
// whichever version of Clang made it, so that stored binaries link with new sources.
#include "frontend/stages.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

namespace rvx::compiler {
using namespace llvm;
namespace {

/// Clang puts a kernel's code in a function that other kernels can call, and makes the kernel a stub that calls it.
/// Our kernels can be called as they are, so the code moves back.
void move_body_into_kernel(Function &body, StringRef kernel_name) {
  Module &module = *body.getParent();
  Function *kernel = module.getFunction(kernel_name);
  if (!kernel) {
    body.setName(kernel_name);
    body.setCallingConv(CallingConv::SPIR_KERNEL);
    return;
  }
  if (!body.isDeclaration()) {
    for (BasicBlock &block : *kernel)
      block.dropAllReferences();
    while (!kernel->empty())
      kernel->front().eraseFromParent();
    kernel->splice(kernel->end(), &body);
    for (auto [inner, outer] : zip_equal(body.args(), kernel->args()))
      inner.replaceAllUsesWith(&outer);
    kernel->setSubprogram(body.getSubprogram());
    // A debugger would show the function under this name.
    if (DISubprogram *description = body.getSubprogram(); description && !description->getLinkageName().empty())
      description->replaceLinkageName(nullptr);
  }
  body.replaceAllUsesWith(kernel);
  body.eraseFromParent();
}

/// Clang would fold `(int)1e20f` to poison, so it is asked for saturating casts. They become plain ones again here,
/// and define-conversions gives them their value.
void restore_float_casts(Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    auto *call = dyn_cast<IntrinsicInst>(&instruction);
    const bool is_signed = call && call->getIntrinsicID() == Intrinsic::fptosi_sat;
    if (!call || (!is_signed && call->getIntrinsicID() != Intrinsic::fptoui_sat))
      continue;
    auto *plain = CastInst::Create(is_signed ? Instruction::FPToSI : Instruction::FPToUI, call->getArgOperand(0),
                                   call->getType(), "", call->getIterator());
    plain->setDebugLoc(call->getDebugLoc());
    call->replaceAllUsesWith(plain);
    call->eraseFromParent();
  }
}

} // namespace

void simplify_clang_output(Module &module) {
  for (Function &function : make_early_inc_range(module))
    if (function.getName().starts_with(kernel_body_prefix))
      move_body_into_kernel(function, function.getName().drop_front(kernel_body_prefix.size()).str());
  for_each(module, restore_float_casts);
}

} // namespace rvx::compiler
