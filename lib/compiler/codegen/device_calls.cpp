#include "codegen/device_calls.h"

#include "rvx_protocol.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CallGraph.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/Support/FormatVariadic.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

/// An instruction has 12 bits for the number of a CSR.
constexpr unsigned csr_count = 1 << 12;

/// The longest step down that one `addi` can take. It is less than a page, so no page is skipped.
constexpr int probe_step_bytes = 2048;
static_assert(probe_step_bytes <= RVX_PAGE_BYTES);

SmallVector<CallInst *> calls_to(Module &module, StringRef name) {
  SmallVector<CallInst *> calls;
  if (Function *function = module.getFunction(name))
    for (User *user : function->users())
      if (auto *call = dyn_cast<CallInst>(user))
        calls.push_back(call);
  return calls;
}

bool is_recursive(Function &entry) {
  const CallGraph graph(*entry.getParent());
  for (auto component = scc_begin(graph[&entry]); !component.isAtEnd(); ++component)
    if (component.hasCycle())
      return true;
  return false;
}

} // namespace

Error lower_device_calls(Module &module) {
  for (CallInst *call : calls_to(module, "__rvx_abort")) {
    const std::string code = "li a7, " + std::to_string(RVX_ECALL_ABORT) + "\n\tecall";
    const StringRef constraints = "{x10},{x11},{x12},{x13},{x14},{x15},~{x17},~{memory}";
    if (auto error = InlineAsm::verify(call->getFunctionType(), constraints))
      return joinErrors(createStringError("__rvx_abort takes six integers"), std::move(error));
    IRBuilder<>(call)
        .CreateCall(InlineAsm::get(call->getFunctionType(), code, constraints, true),
                    SmallVector<Value *>(call->args()))
        ->setCannotMerge();
    call->eraseFromParent();
  }
  for (CallInst *call : calls_to(module, "__rvx_read_csr")) {
    const auto *number = call->arg_size() == 1 ? dyn_cast<ConstantInt>(call->getArgOperand(0)) : nullptr;
    if (!number || number->getValue().uge(csr_count) || !call->getType()->isIntegerTy())
      return createStringError("the number of a CSR must be a constant below " + Twine(csr_count));
    const std::string code = "csrr $0, " + std::to_string(number->getZExtValue());
    call->replaceAllUsesWith(
        IRBuilder<>(call).CreateCall(InlineAsm::get(FunctionType::get(call->getType(), false), code, "=r", true)));
    call->eraseFromParent();
  }
  return Error::success();
}

void add_stack_probes(Function &entry) {
  if (!is_recursive(entry))
    return;
  for (Function &function : *entry.getParent()) {
    if (function.isDeclaration() || &function == &entry)
      continue;
    IRBuilder<> builder(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
    Value *frame = builder.CreateIntrinsic(Intrinsic::frameaddress, builder.getPtrTy(), builder.getInt32(0));
    // Loads a byte at each step from the top of the frame down to the stack pointer.
    const std::string code = formatv("mv t0, $0\n"
                                     "1:\taddi t0, t0, -{0}\n\t"
                                     "bleu t0, sp, 2f\n\t"
                                     "lb t1, 0(t0)\n\t"
                                     "j 1b\n"
                                     "2:\tlb t1, 0(sp)",
                                     probe_step_bytes);
    builder.CreateCall(InlineAsm::get(FunctionType::get(builder.getVoidTy(), frame->getType(), false), code,
                                      "r,~{x5},~{x6},~{memory}", true),
                       frame);
  }
}

} // namespace rvx::compiler
