// Kernels in a riscv64 module, which has one address space and no calling convention for them.
#include "frontend/stages.h"
#include "ir/calls.h"
#include "ir/variable_layout.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/IRBuilder.h>

namespace rvx::compiler {
using namespace llvm;
namespace {

/// Clang lists annotations as (value, text, file, line, arguments).
FunctionSet annotated_kernels(Module &module) {
  FunctionSet kernels;
  const GlobalVariable *list = module.getNamedGlobal("llvm.global.annotations");
  if (!list || !list->hasInitializer())
    return kernels;
  for (const Use &entry : list->getInitializer()->operands()) {
    const auto *fields = dyn_cast<ConstantStruct>(entry);
    StringRef text;
    if (!fields || fields->getNumOperands() < 2 || !getConstantStringInfo(fields->getOperand(1), text))
      continue;
    if (auto *function = dyn_cast<Function>(fields->getOperand(0)); function && text == "rvx.kernel")
      kernels.insert(function);
  }
  return kernels;
}

void wrap_in_kernel(Function &body) {
  LLVMContext &context = body.getContext();
  SmallVector<Type *> parameters;
  for (const Argument &argument : body.args())
    parameters.push_back(argument.getType() == PointerType::getUnqual(context) && !argument.hasByValAttr()
                             ? PointerType::get(context, GlobalSpace)
                             : argument.getType());
  Function *kernel = Function::Create(FunctionType::get(Type::getVoidTy(context), parameters, false),
                                      GlobalValue::WeakODRLinkage, "", body.getParent());
  kernel->takeName(&body);
  kernel->setCallingConv(CallingConv::SPIR_KERNEL);
  kernel->setDoesNotThrow();
  kernel->setConvergent();
  body.setName(kernel->getName() + ".body");
  body.setLinkage(GlobalValue::InternalLinkage);

  IRBuilder<> builder(BasicBlock::Create(context, "", kernel));
  SmallVector<Value *> arguments;
  for (auto [outer, inner] : zip(kernel->args(), body.args())) {
    outer.setName(inner.getName());
    AttrBuilder attributes(context, body.getAttributes().getParamAttrs(inner.getArgNo()));
    outer.addAttrs(attributes);
    arguments.push_back(outer.getType() == inner.getType() ? &outer
                                                           : builder.CreateAddrSpaceCast(&outer, inner.getType()));
  }
  CallInst *call = builder.CreateCall(&body, arguments);
  call->setAttributes(body.getAttributes().removeFnAttributes(context));
  builder.CreateRetVoid();

  // With line tables of its own, the kernel keeps those of the body that is inlined into it.
  if (const DISubprogram *original = body.getSubprogram()) {
    TempDISubprogram copy = original->clone();
    copy->replaceRetainedNodes(nullptr);
    kernel->setSubprogram(MDNode::replaceWithDistinct(std::move(copy)));
    call->setDebugLoc(DILocation::get(context, original->getLine(), 0, kernel->getSubprogram()));
  }
}

} // namespace

llvm::Error adopt_riscv_kernels(Module &module) {
  for (Function *function : annotated_kernels(module))
    if (!function->isDeclaration())
      wrap_in_kernel(*function);
  std::vector<GlobalValue *> roots;
  for (Function &kernel : make_filter_range(module, is_kernel))
    roots.push_back(&kernel);
  if (roots.empty())
    return createStringError("the riscv64 module has no function with __attribute__((annotate(\"rvx.kernel\")))");
  module.setModuleInlineAsm("");
  return keep_only_reachable(module, roots);
}

} // namespace rvx::compiler
