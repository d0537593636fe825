// The last steps of a reduction use only the first few lanes, under a mask that is a constant. An instruction takes the
// time of its whole register group all the same, so they get vectors of just that many lanes.
//
// Legal when: always. The lanes that are left out are masked off in the store, and each operation that is made again
// works lane by lane. A shorter load stands where the longer one does, and reads a part of the same bytes.
#include "vectorize/emit/finish.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

constexpr unsigned max_depth = 12;

/// The power of two of lanes that has all that are set, if the mask is a constant that leaves at least half off.
std::optional<unsigned> lanes_in_use(const Value *mask) {
  const auto *constant = dyn_cast<Constant>(mask);
  const auto *type = dyn_cast<FixedVectorType>(mask->getType());
  if (!constant || !type)
    return std::nullopt;
  unsigned end = type->getNumElements();
  for (; end > 1; --end)
    if (const Constant *bit = constant->getAggregateElement(end - 1); !bit || !bit->isNullValue())
      break;
  return 2 * bit_ceil(end) <= type->getNumElements() ? std::optional(bit_ceil(end)) : std::nullopt;
}

class Narrower {
public:
  explicit Narrower(unsigned lanes) : lanes_(lanes) {}

  /// The first lanes of a vector that `user` reads. Anything else stays as it is.
  Value *first_lanes(Value *value, Instruction &user, unsigned depth = 0) {
    if (!value->getType()->isVectorTy())
      return value;
    if (Value *known = narrowed_.lookup(value))
      return known;
    if (auto *instruction = dyn_cast<Instruction>(value); instruction && depth < max_depth)
      if (Value *narrow = make_again(*instruction, depth + 1))
        return narrowed_[value] = narrow;
    IRBuilder<> builder(&user);
    if (Value *element = getSplatValue(value))
      return builder.CreateVectorSplat(lanes_, element);
    return builder.CreateShuffleVector(value, createSequentialMask(0, lanes_, 0));
  }

private:
  static bool works_lane_by_lane(const Instruction &instruction) {
    if (const auto *call = dyn_cast<IntrinsicInst>(&instruction))
      return isTriviallyVectorizable(call->getIntrinsicID()) || call->getIntrinsicID() == Intrinsic::masked_load;
    const auto *load = dyn_cast<LoadInst>(&instruction);
    return load ? load->isSimple() && load->getType()->getScalarSizeInBits() % 8 == 0
                : isa<BinaryOperator, UnaryOperator, CmpInst, SelectInst, CastInst>(instruction) &&
                      !isa<BitCastInst>(instruction);
  }

  /// Null if that is impossible, or if the wide value is needed anyway.
  Value *make_again(Instruction &wide, unsigned depth) {
    const bool is_shared = any_of(wide.users(), [&](const User *user) {
      return cast<Instruction>(user)->getParent() != wide.getParent() || isa<StoreInst>(user);
    });
    if (is_shared || !works_lane_by_lane(wide))
      return nullptr;
    auto *type = FixedVectorType::get(wide.getType()->getScalarType(), lanes_);
    if (auto *call = dyn_cast<IntrinsicInst>(&wide)) {
      const auto arguments =
          to_vector(map_range(call->args(), [&](Value *argument) { return first_lanes(argument, wide, depth); }));
      CallInst *copy = IRBuilder<>(&wide).CreateIntrinsic(type, call->getIntrinsicID(), arguments);
      copy->copyIRFlags(call);
      copy->setAAMetadata(call->getAAMetadata());
      copy->setAttributes(call->getAttributes());
      return copy;
    }
    Instruction *copy = wide.clone();
    copy->mutateType(type);
    copy->insertBefore(wide.getIterator());
    for (Use &operand : copy->operands())
      operand.set(first_lanes(operand, *copy, depth));
    return copy;
  }

  const unsigned lanes_;
  DenseMap<Value *, Value *> narrowed_;
};

} // namespace

bool narrow_masked_stores(Function &function) {
  bool changed = false;
  for (Instruction &instruction : make_early_inc_range(instructions(function))) {
    auto *store = dyn_cast<IntrinsicInst>(&instruction);
    if (!store || store->getIntrinsicID() != Intrinsic::masked_store)
      continue;
    Value *value = store->getArgOperand(0), *address = store->getArgOperand(1), *mask = store->getArgOperand(2);
    const std::optional<unsigned> lanes = lanes_in_use(mask);
    if (!lanes)
      continue;
    Narrower narrower(*lanes);
    value = narrower.first_lanes(value, *store);
    mask = narrower.first_lanes(mask, *store);
    IRBuilder<>(store)
        .CreateMaskedStore(value, address, store->getParamAlign(1).valueOrOne(), mask)
        ->setAAMetadata(store->getAAMetadata());
    store->eraseFromParent();
    changed = true;
  }
  return changed;
}

} // namespace rvx::compiler::lanes
