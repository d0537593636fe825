// Rewrites index arithmetic into forms that the stride analysis can follow. It restores the 32-bit indices and the
// clamps that the optimiser has disguised, and splits induction variables into a start for each work-item and a count
// that all share.
//
// Legal when: always, since each rewrite is an identity of wrapping arithmetic and the new sums have no wrap flags. The
// one exception is the narrowing of an exit test, which needs a counter that starts below its end.
#include "vectorize/analysis/guessed_uniformity.h"
#include "vectorize/prepare/prepare.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

using namespace PatternMatch;

constexpr unsigned half_bits = 32;
constexpr unsigned max_depth = 4;

/// The upper half of an i64 whose lower half is zero by its construction, or null.
Value *upper_half(IRBuilderBase &builder, Value *value, unsigned depth = 0) {
  Type *half = builder.getInt32Ty();
  const APInt *constant = nullptr;
  Value *left = nullptr, *right = nullptr;
  if (match(value, m_APInt(constant)))
    return constant->countr_zero() >= half_bits ? builder.getInt(constant->extractBits(half_bits, half_bits)) : nullptr;
  if (match(value, m_Shl(m_Value(left), m_APInt(constant))) && constant->uge(half_bits) &&
      constant->ult(2 * half_bits)) {
    Value *low = builder.CreateTrunc(left, half);
    return *constant == half_bits ? low : builder.CreateShl(low, constant->getZExtValue() - half_bits);
  }
  if (depth == max_depth)
    return nullptr;
  if (match(value, m_Mul(m_Value(left), m_Value(right)))) {
    for (const auto &[scaled, factor] : {std::pair{left, right}, std::pair{right, left}})
      if (Value *upper = upper_half(builder, scaled, depth + 1))
        return builder.CreateMul(upper, builder.CreateTrunc(factor, half));
  } else if (match(value, m_AddLike(m_Value(left), m_Value(right))) ||
             match(value, m_Sub(m_Value(left), m_Value(right)))) {
    left = upper_half(builder, left, depth + 1);
    right = upper_half(builder, right, depth + 1);
    if (left && right)
      return isa<SubOperator>(value) ? builder.CreateSub(left, right) : builder.CreateAdd(left, right);
  }
  return nullptr;
}

/// `x & 0xffffffff` becomes a zero extension again, and `(x << 32) >> 32` a sign extension.
void restore_extension(Instruction &instruction) {
  IRBuilder<> builder(&instruction);
  Value *source = nullptr;
  const APInt *amount = nullptr;
  if (match(&instruction, m_And(m_Value(source), m_SpecificInt(UINT32_MAX)))) {
    instruction.replaceAllUsesWith(
        builder.CreateZExt(builder.CreateTrunc(source, builder.getInt32Ty()), instruction.getType()));
  } else if (match(&instruction, m_Shr(m_Value(source), m_APInt(amount))) && amount->ule(half_bits)) {
    Value *narrow = upper_half(builder, source);
    if (!narrow)
      return;
    Value *wide = builder.CreateIntCast(narrow, instruction.getType(), instruction.getOpcode() == Instruction::AShr);
    const unsigned scale_bits = half_bits - amount->getZExtValue();
    // Byte offsets become indices again, which is the form in which their bounds are known.
    for (User *user : make_early_inc_range(instruction.users()))
      if (auto *address = dyn_cast<GetElementPtrInst>(user);
          address && address->getNumIndices() == 1 && address->getSourceElementType()->isIntegerTy(8)) {
        address->setSourceElementType(ArrayType::get(builder.getInt8Ty(), uint64_t{1} << scale_bits));
        address->setResultElementType(address->getSourceElementType());
        address->setOperand(1, wide);
      }
    instruction.replaceAllUsesWith(scale_bits == 0 ? wide : builder.CreateShl(wide, scale_bits));
  }
}

/// The optimiser turns the lower clamp `max(x - 1, 0)` into a saturating subtraction, which is `umax(x, 1) - 1`. It
/// also turns the test of a lowest bit into a truncation to i1.
void restore_idiom(Instruction &instruction) {
  IRBuilder<> builder(&instruction);
  Value *value = nullptr, *amount = nullptr;
  if (match(&instruction, m_Intrinsic<Intrinsic::usub_sat>(m_Value(value), m_Value(amount))) &&
      isa<ConstantInt>(amount))
    instruction.replaceAllUsesWith(
        builder.CreateSub(builder.CreateBinaryIntrinsic(Intrinsic::umax, value, amount), amount));
  else if (instruction.getType()->isIntegerTy(1) && match(&instruction, m_Trunc(m_Value(value))))
    instruction.replaceAllUsesWith(builder.CreateIsNotNull(builder.CreateAnd(value, 1)));
}

/// Whether a loop ends when the two sides of a test are equal, and in no other way.
bool is_only_exit(const ICmpInst &test, const Loop &loop) {
  const Instruction *branch = loop.getLoopLatch()->getTerminator();
  return test.isEquality() && test.hasOneUse() && test.user_back() == branch &&
         loop.getExitingBlock() == branch->getParent() &&
         !loop.contains(branch->getSuccessor(test.getPredicate() == ICmpInst::ICMP_EQ ? 0 : 1));
}

/// `start + count == end` becomes `count == end - start`, which leaves one vector operation in the loop.
void compare_counts(Instruction &next, Value *start, Value *next_count, const Loop &loop) {
  for (User *user : make_early_inc_range(next.users())) {
    auto *test = dyn_cast<ICmpInst>(user);
    Value *end = test ? test->getOperand(test->getOperand(0) == &next ? 1 : 0) : nullptr;
    if (!test || !test->isEquality() || !start->getType()->isIntegerTy() || !loop.contains(test) ||
        !loop.isLoopInvariant(end))
      continue;
    // `samesign` was a promise about the old operands.
    test->dropPoisonGeneratingFlags();
    test->setOperand(0, IRBuilder<>(loop.getLoopPreheader()->getTerminator()).CreateSub(end, start));
    test->setOperand(1, next_count);
  }
}

/// `i = start; ...; i += step` becomes `i = start + count`, where the count is the same in all lanes.
void split_induction(PHINode &phi, const Loop &loop, Uniformity &uniformity) {
  Value *start = phi.getIncomingValueForBlock(loop.getLoopPreheader()), *step = nullptr;
  auto *next = dyn_cast<Instruction>(phi.getIncomingValueForBlock(loop.getLoopLatch()));
  if (uniformity.is_uniform(start) || !next || phi.getType()->isVectorTy())
    return;
  IRBuilder<> builder(next);
  if (auto *address = dyn_cast<GetElementPtrInst>(next);
      address && address->getPointerOperand() == &phi &&
      none_of(address->indices(), [&](const Value *index) { return uniformity.is_divergent(index); }))
    step = emitGEPOffset(&builder, phi.getDataLayout(), address);
  else if (!match(next, m_c_Add(m_Specific(&phi), m_Value(step))) || uniformity.is_divergent(step))
    return;

  const auto from_start = [&](Value *count) {
    Value *sum = start->getType()->isPointerTy() ? builder.CreatePtrAdd(start, count) : builder.CreateAdd(start, count);
    uniformity.mark_divergent(*cast<Instruction>(sum));
    return sum;
  };
  PHINode *count = PHINode::Create(step->getType(), 2, "count", phi.getIterator());
  Value *next_count = builder.CreateAdd(count, step);
  count->addIncoming(Constant::getNullValue(step->getType()), loop.getLoopPreheader());
  count->addIncoming(next_count, loop.getLoopLatch());
  compare_counts(*next, start, next_count, loop);
  next->replaceAllUsesWith(from_start(next_count));
  builder.SetInsertPoint(loop.getHeader()->getFirstInsertionPt());
  phi.replaceAllUsesWith(from_start(count));
}

/// A 64-bit counter that started at or above its end would not reach it for centuries. With no other way out of the
/// loop it therefore starts below, and the distance fits the type that its bounds were extended from.
void narrow_exit_test(PHINode &counter, ICmpInst &test, const Loop &loop, const Uniformity &uniformity) {
  BasicBlock *preheader = loop.getLoopPreheader();
  Value *start = counter.getIncomingValueForBlock(preheader),
        *next = counter.getIncomingValueForBlock(loop.getLoopLatch());
  Value *end = nullptr, *first = nullptr, *last = nullptr;
  if (!counter.getType()->isIntegerTy(2 * half_bits) || !match(next, m_Add(m_Specific(&counter), m_One())) ||
      !match(&test, m_c_ICmp(m_Specific(next), m_CombineAnd(m_Value(end), m_ZExtOrSExt(m_Value(last))))) ||
      !loop.isLoopInvariant(end) || (uniformity.is_uniform(start) && uniformity.is_uniform(last)))
    return;
  IRBuilder<> builder(&test);
  Value *count = nullptr;
  if (match(start, m_Zero()) && isa<ZExtInst>(end)) {
    count = builder.CreateTrunc(next, last->getType());
  } else if (match(start, m_ZExtOrSExt(m_Value(first))) && first->getType() == last->getType() &&
             cast<Operator>(start)->getOpcode() == cast<Operator>(end)->getOpcode()) {
    PHINode *done = PHINode::Create(last->getType(), 2, "count", counter.getIterator());
    count = BinaryOperator::CreateAdd(done, ConstantInt::get(last->getType(), 1), "", test.getIterator());
    done->addIncoming(Constant::getNullValue(last->getType()), preheader);
    done->addIncoming(count, loop.getLoopLatch());
    last = IRBuilder<>(preheader->getTerminator()).CreateSub(last, first);
  } else {
    return;
  }
  test.dropPoisonGeneratingFlags();
  test.setOperand(0, count);
  test.setOperand(1, last);
}

} // namespace

void narrow_exit_tests(Function &function, Analyses &analyses) {
  const Uniformity uniformity = guess_uniformity(function);
  for (const Loop *loop : analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder())
    if (ICmpInst *test = loop->isLoopSimplifyForm() ? loop->getLatchCmpInst() : nullptr;
        test && is_only_exit(*test, *loop))
      for (PHINode &counter : loop->getHeader()->phis())
        narrow_exit_test(counter, *test, *loop, uniformity);
}

void expose_indices(Function &function, Analyses &analyses) {
  Uniformity uniformity = guess_uniformity(function);
  for (Instruction *instruction : to_vector(make_pointer_range(instructions(function))))
    if (uniformity.is_divergent(instruction)) {
      restore_idiom(*instruction);
      if (instruction->getType()->isIntegerTy(2 * half_bits))
        restore_extension(*instruction);
    }
  uniformity = guess_uniformity(function);
  for (const Loop *loop : analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder())
    if (loop->isLoopSimplifyForm())
      for (PHINode *phi : to_vector(make_pointer_range(loop->getHeader()->phis())))
        split_induction(*phi, *loop, uniformity);
  drop_dead_code(function);
}

} // namespace rvx::compiler::lanes
