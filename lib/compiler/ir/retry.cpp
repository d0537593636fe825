// A retry loop has one of two forms:
//
//   do seen = *p; while (atomic_cmpxchg(p, seen, f(seen)) != seen);       `seen` may also be what the last try found
//   while ((v = atomic_xchg(p, atomic_xchg(p, 0) + v)) != 0);
//
// In each, one atomic is tested for a value that the work-item itself has just seen at that address, or put there.
// A loop of any other form counts if it has the hint that it is lock-free, and so do the loops in it.
#include "ir/retry.h"

#include "ir/primitives.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/PatternMatch.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

using namespace PatternMatch;

constexpr unsigned max_depth = 12;

/// The bits of `value` from `offset` up. RISC-V is little-endian, so a vector's first element has the lowest.
struct Bits {
  Value *value;
  uint64_t offset = 0;

  bool operator==(const Bits &) const = default;
};

/// Where `count` bits were one instruction earlier, if that only moved them. A union or as_uint leaves such moves.
std::optional<Bits> step_back(const Bits &bits, uint64_t count) {
  const auto [value, offset] = bits;
  const uint64_t element_bits = value->getType()->getScalarSizeInBits();
  Value *source = nullptr, *other = nullptr;
  uint64_t number = 0;
  if (match(value, m_BitCast(m_Value(source))) || match(value, m_Freeze(m_Value(source))))
    return Bits{source, offset};
  if (match(value, m_ExtractElt(m_Value(source), m_ConstantInt(number))))
    return Bits{source, offset + number * element_bits};
  if (match(value, m_InsertElt(m_Value(source), m_Value(other), m_ConstantInt(number))) &&
      offset % element_bits + count <= element_bits)
    return offset / element_bits == number ? Bits{other, offset % element_bits} : Bits{source, offset};
  if (!value->getType()->isIntegerTy())
    return std::nullopt;
  if (match(value, m_LShr(m_Value(source), m_ConstantInt(number))) && offset + number + count <= element_bits)
    return Bits{source, offset + number};
  if ((match(value, m_Trunc(m_Value(source))) || match(value, m_ZExtOrSExt(m_Value(source)))) &&
      offset + count <= source->getType()->getScalarSizeInBits())
    return Bits{source, offset};
  return std::nullopt;
}

/// The value that `value` has all its bits from.
Bits origin_of(Value *value) {
  Bits bits{value};
  while (const auto earlier = step_back(bits, value->getType()->getPrimitiveSizeInBits().getKnownMinValue()))
    bits = *earlier;
  return bits;
}

bool is_same_address(const Value *one, const Value *other) {
  return one->stripPointerCasts() == other->stripPointerCasts();
}

/// Whether it gives what is at `address`, and leaves that unchanged: a load, or an atomic such as an addition of 0.
bool is_read_of(const Instruction &read, const Value *address) {
  if (const auto *load = dyn_cast<LoadInst>(&read))
    return is_same_address(load->getPointerOperand(), address);
  const auto *update = dyn_cast<AtomicRMWInst>(&read);
  if (!update || !is_same_address(update->getPointerOperand(), address))
    return false;
  if (update->getOperation() == AtomicRMWInst::And)
    return match(update->getValOperand(), m_AllOnes());
  return match(update->getValOperand(), m_Zero()) &&
         is_contained({AtomicRMWInst::Add, AtomicRMWInst::Sub, AtomicRMWInst::Or, AtomicRMWInst::Xor},
                      update->getOperation());
}

/// Whether, once `swap` has failed, these bits are what the work-item last saw at its address.
bool is_fresh(Bits bits, AtomicCmpXchgInst &swap, const Loop &loop, unsigned depth = 0) {
  const uint64_t count = swap.getDataLayout().getTypeSizeInBits(swap.getCompareOperand()->getType());
  while (const auto earlier = step_back(bits, count))
    bits = *earlier;
  auto *source = dyn_cast<Instruction>(bits.value);
  if (!source || !loop.contains(source) || depth == max_depth)
    return false;
  const auto is_also_fresh = [&](Value *value) { return is_fresh({value, bits.offset}, swap, loop, depth + 1); };
  if (const auto *phi = dyn_cast<PHINode>(source))
    return phi->getParent() == loop.getHeader() ? is_also_fresh(phi->getIncomingValueForBlock(loop.getLoopLatch()))
                                                : all_of(phi->incoming_values(), is_also_fresh);
  if (Value *on_failure = nullptr;
      match(source, m_Select(m_ExtractValue<1>(m_Specific(&swap)), m_Value(), m_Value(on_failure))))
    return is_also_fresh(on_failure);
  return bits.offset == 0 &&
         (match(source, m_ExtractValue<0>(m_Specific(&swap))) || is_read_of(*source, swap.getPointerOperand()));
}

/// An atomic that, in an undisturbed loop, finds the value `expected`.
struct Attempt {
  Instruction *atomic;
  Value *expected;

  bool is_result(Value *value) const {
    const auto [source, offset] = origin_of(value);
    return offset == 0 && (source == atomic || match(source, m_ExtractValue<0>(m_Specific(atomic))));
  }

  bool is_expected(Value *value) const {
    return origin_of(value) == origin_of(expected) || (match(expected, m_Zero()) && match(value, m_AnyZeroFP()));
  }

  /// What a condition is when the attempt succeeds. Floats that are compared are taken not to be NaN, since the loop
  /// would then go on adding for ever, also with a hart to itself.
  std::optional<bool> on_success(Value *condition, unsigned depth = 0) const {
    if (match(condition, m_ExtractValue<1>(m_Specific(atomic))))
      return true;
    if (const auto *test = dyn_cast<CmpInst>(condition)) {
      Value *left = test->getOperand(0), *right = test->getOperand(1);
      if (!test->isEquality() || !((is_result(left) && is_expected(right)) || (is_result(right) && is_expected(left))))
        return std::nullopt;
      return is_contained({CmpInst::ICMP_EQ, CmpInst::FCMP_OEQ, CmpInst::FCMP_UEQ}, test->getPredicate());
    }
    if (depth == max_depth)
      return std::nullopt;
    Value *left = nullptr, *right = nullptr;
    if (match(condition, m_Not(m_Value(left)))) {
      const std::optional<bool> inner = on_success(left, depth + 1);
      return inner ? std::optional(!*inner) : std::nullopt;
    }
    const bool is_or = match(condition, m_LogicalOr(m_Value(left), m_Value(right)));
    if ((is_or || match(condition, m_LogicalAnd(m_Value(left), m_Value(right)))) &&
        (on_success(left, depth + 1) == is_or || on_success(right, depth + 1) == is_or))
      return is_or;
    return std::nullopt;
  }

  /// Whether every way back to the header passes a branch that leaves on success.
  bool ends(const Loop &loop) const {
    for (BasicBlock *block = loop.getLoopLatch(); block; block = block->getSinglePredecessor())
      if (const auto *branch = dyn_cast<BranchInst>(block->getTerminator()); branch && branch->isConditional())
        if (const auto taken = on_success(branch->getCondition());
            taken && !loop.contains(branch->getSuccessor(!*taken)))
          return true;
    return false;
  }
};

/// Whether `take` leaves a constant for `put` to find, in every iteration that leads to another.
bool is_exchange_loop(AtomicRMWInst &take, AtomicRMWInst &put, const Loop &loop) {
  BasicBlock *block = loop.getLoopLatch();
  while (block && block != take.getParent())
    block = block->getSinglePredecessor();
  return (block || take.getParent() == loop.getHeader()) && isa<Constant>(take.getValOperand()) &&
         is_same_address(take.getPointerOperand(), put.getPointerOperand()) &&
         loop.isLoopInvariant(put.getPointerOperand()) && Attempt{&put, take.getValOperand()}.ends(loop);
}

bool has_group_function(const Loop &loop) {
  return any_of(loop.blocks(), [](const BasicBlock *block) {
    return any_of(*block, [](const Instruction &instruction) {
      return primitive_of(instruction) && primitive_of(instruction) != Primitive::LocalId;
    });
  });
}

bool is_lock_free(const Loop *loop) {
  return loop &&
         (findOptionMDForLoop(loop, lock_free_hint) ? !has_group_function(*loop) : is_lock_free(loop->getParentLoop()));
}

} // namespace

bool is_retry_loop(const Loop &loop) {
  if (is_lock_free(&loop))
    return true;
  if (!loop.isInnermost() || !loop.getLoopLatch() || has_group_function(loop))
    return false;
  SmallVector<AtomicCmpXchgInst *, 1> swaps;
  SmallVector<AtomicRMWInst *, 2> exchanges;
  unsigned writes = 0;
  for (BasicBlock *block : loop.blocks())
    for (Instruction &instruction : *block) {
      writes += isa<AtomicRMWInst, AtomicCmpXchgInst, StoreInst>(instruction);
      if (auto *swap = dyn_cast<AtomicCmpXchgInst>(&instruction))
        swaps.push_back(swap);
      else if (auto *update = dyn_cast<AtomicRMWInst>(&instruction);
               update && update->getOperation() == AtomicRMWInst::Xchg)
        exchanges.push_back(update);
    }
  if (exchanges.size() == 2 && writes == 2)
    return is_exchange_loop(*exchanges[0], *exchanges[1], loop) || is_exchange_loop(*exchanges[1], *exchanges[0], loop);
  if (swaps.size() != 1)
    return false;
  AtomicCmpXchgInst &swap = *swaps.front();
  return loop.isLoopInvariant(swap.getPointerOperand()) && is_fresh({swap.getCompareOperand()}, swap, loop) &&
         Attempt{&swap, swap.getCompareOperand()}.ends(loop);
}

} // namespace rvx::compiler
