#include "vectorize/vectorize.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace rvx::compiler {

void restore_mask_tests(Function &function) {
  using namespace PatternMatch;
  for (Instruction &test : make_early_inc_range(instructions(function))) {
    ICmpInst::Predicate predicate{};
    Value *mask = nullptr;
    const APInt *bits = nullptr;
    if (!match(&test, m_ICmp(predicate, m_BitCast(m_Value(mask)), m_APInt(bits))) || !ICmpInst::isEquality(predicate) ||
        test.getType()->isVectorTy() || !mask->getType()->getScalarType()->isIntegerTy(1) ||
        !(bits->isZero() || bits->isAllOnes()))
      continue;
    IRBuilder<> builder(&test);
    Value *outcome = bits->isZero() ? builder.CreateOrReduce(mask) : builder.CreateAndReduce(mask);
    test.replaceAllUsesWith(bits->isZero() == (predicate == ICmpInst::ICMP_NE) ? outcome : builder.CreateNot(outcome));
    RecursivelyDeleteTriviallyDeadInstructions(&test);
  }
}

} // namespace rvx::compiler
