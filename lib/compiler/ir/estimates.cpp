// Legal when: the library's functions and the instructions agree on every input, and the rounding mode is to nearest,
// as it always is in a kernel. OpenCL leaves the accuracy of the functions that use them to the device.
#include "ir/estimates.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsRISCV.h>
#include <llvm/IR/Module.h>
#include <llvm/TargetParser/RISCVISAInfo.h>
#include <llvm/TargetParser/RISCVTargetParser.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

constexpr unsigned float_bits = 32, max_register_group = 8;
constexpr unsigned dynamic_rounding = 7; // the value of an instruction's rounding mode that means `frm`

Intrinsic::ID instruction_for(const Function *function) {
  if (!function || function->getSubprogram() || function->arg_size() != 1 || !function->getReturnType()->isFloatTy())
    return Intrinsic::not_intrinsic;
  if (function->getName().starts_with("_ZN9estimatesL10reciprocalEf"))
    return Intrinsic::riscv_vfrec7;
  if (function->getName().starts_with("_ZN9estimatesL15reciprocal_rootEf"))
    return Intrinsic::riscv_vfrsqrt7;
  return Intrinsic::not_intrinsic;
}

} // namespace

void choose_estimates(Module &module, const Target &target) {
  Function *question = module.getFunction("__rvx_has_estimates");
  if (!question)
    return;
  const auto isa = expectedToOptional(RISCVISAInfo::parseArchString(target.isa, false));
  Constant *answer = ConstantInt::getBool(module.getContext(), isa && (*isa)->hasExtension("zve32f"));
  for (User *user : make_early_inc_range(question->users()))
    if (auto *call = dyn_cast<CallInst>(user); call && call->getType() == answer->getType()) {
      call->replaceAllUsesWith(answer);
      call->eraseFromParent();
    }
}

bool is_estimate(const CallInst &call) { return instruction_for(call.getCalledFunction()) != Intrinsic::not_intrinsic; }

// RVV's intrinsics take only scalable vectors, of one register group at most.
Value *create_vector_estimate(IRBuilderBase &builder, const CallInst &call, Value *operand, unsigned vlen) {
  const unsigned length = cast<FixedVectorType>(operand->getType())->getNumElements();
  const unsigned registers =
      std::min<unsigned>(PowerOf2Ceil(divideCeil(length * float_bits, vlen)), max_register_group);
  const unsigned step = std::min(length, registers * vlen / float_bits);
  Type *group = ScalableVectorType::get(builder.getFloatTy(), registers * RISCV::RVVBitsPerBlock / float_bits);
  IntegerType *word = call.getDataLayout().getIntPtrType(builder.getContext());
  const Intrinsic::ID id = instruction_for(call.getCalledFunction());

  SmallVector<Value *> parts;
  for (unsigned first = 0; first < length; first += step) {
    Value *part = builder.CreateShuffleVector(operand, createSequentialMask(first, step, 0));
    SmallVector<Value *> arguments{PoisonValue::get(group),
                                   builder.CreateInsertVector(group, PoisonValue::get(group), part, uint64_t{0})};
    if (id == Intrinsic::riscv_vfrec7)
      arguments.push_back(ConstantInt::get(word, dynamic_rounding));
    arguments.push_back(ConstantInt::get(word, step));
    Value *estimate = builder.CreateIntrinsic(id, {group, word}, arguments);
    parts.push_back(builder.CreateExtractVector(part->getType(), estimate, uint64_t{0}));
  }
  return parts.size() == 1 ? parts.front() : concatenateVectors(builder, parts);
}

void inline_estimates(Module &module) {
  for (Function &function : module)
    if (instruction_for(&function) != Intrinsic::not_intrinsic) {
      function.removeFnAttr(Attribute::NoInline);
      function.addFnAttr(Attribute::AlwaysInline);
    }
}

} // namespace rvx::compiler
