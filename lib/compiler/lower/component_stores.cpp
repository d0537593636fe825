// Clang compiles `p->xy = v` as a load of the whole vector, a shuffle, and a store of the whole vector. That store puts
// stale values in `z` and `w`, which another work-item may have assigned in the meantime.
//
// Legal when: the stored vector is made, by insertions and shuffles alone, from a load of the same address in the same
// block, and nothing between the load and the store may write to memory or synchronise. The components that are left
// out would then have been stored with the values that this work-item has just seen in them.
#include "lower/component_stores.h"

#include "ir/primitives.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>

namespace rvx::compiler {
using namespace llvm;
namespace {

/// Whether `value` is what the place that `store` writes to holds just before the store.
bool is_old_content(const Value *value, const StoreInst &store) {
  const auto *load = dyn_cast<LoadInst>(value);
  if (!load || load->isAtomic() || load->getPointerOperand() != store.getPointerOperand() ||
      load->getType() != store.getValueOperand()->getType() || load->getParent() != store.getParent())
    return false;
  return std::none_of(std::next(load->getIterator()), store.getIterator(),
                      [](const Instruction &between) { return between.mayWriteToMemory(); });
}

/// Whether the store gives this component the value that it has already.
bool keeps_component(const StoreInst &store, unsigned component) {
  const Value *vector = store.getValueOperand();
  for (unsigned index = component;;) {
    if (const auto *insertion = dyn_cast<InsertElementInst>(vector)) {
      const auto *place = dyn_cast<ConstantInt>(insertion->getOperand(2));
      if (!place || place->equalsInt(index))
        return false;
      vector = insertion->getOperand(0);
    } else if (const auto *shuffle = dyn_cast<ShuffleVectorInst>(vector)) {
      const int source = shuffle->getMaskValue(index);
      if (source == PoisonMaskElem)
        return false;
      const unsigned width = cast<FixedVectorType>(shuffle->getOperand(0)->getType())->getNumElements();
      vector = shuffle->getOperand(source / width);
      index = source % width;
    } else {
      return index == component && is_old_content(vector, store);
    }
  }
}

/// Adds the stores that take the place of `store`, and says whether it did.
bool store_changed_components(StoreInst &store) {
  Value *vector = store.getValueOperand();
  const auto *type = cast<FixedVectorType>(vector->getType());
  const uint64_t bytes = store.getDataLayout().getTypeAllocSize(type->getElementType());
  IRBuilder<> builder(&store);
  const auto store_component = [&](Value *value, Value *index, uint64_t offset_alignment) {
    builder.CreateAlignedStore(value, builder.CreateGEP(value->getType(), store.getPointerOperand(), index),
                               commonAlignment(store.getAlign(), offset_alignment), store.isVolatile());
  };
  // `(*p)[i] = x`, where the component is not known until the kernel runs.
  if (auto *insertion = dyn_cast<InsertElementInst>(vector);
      insertion && !isa<ConstantInt>(insertion->getOperand(2)) && is_old_content(insertion->getOperand(0), store)) {
    store_component(insertion->getOperand(1), builder.CreateZExtOrTrunc(insertion->getOperand(2), size_type(builder)),
                    bytes);
    return true;
  }
  const auto changed = to_vector(
      make_filter_range(seq(type->getNumElements()), [&](unsigned index) { return !keeps_component(store, index); }));
  if (changed.size() == type->getNumElements())
    return false;
  for (const unsigned index : changed)
    store_component(builder.CreateExtractElement(vector, index), size_constant(builder, index), index * bytes);
  return true;
}

bool may_assign_components(const StoreInst &store) {
  const Value *vector = store.getValueOperand();
  // No other work-item sees a private variable, and whole stores let it live in one register.
  return isa<InsertElementInst, ShuffleVectorInst>(vector) && isa<FixedVectorType>(vector->getType()) &&
         !store.isAtomic() && store.getDataLayout().typeSizeEqualsStoreSize(vector->getType()->getScalarType()) &&
         !isa<AllocaInst>(getUnderlyingObject(store.getPointerOperand()));
}

} // namespace

void narrow_component_stores(Function &function) {
  for (Instruction &instruction : make_early_inc_range(instructions(function)))
    if (auto *store = dyn_cast<StoreInst>(&instruction);
        store && may_assign_components(*store) && store_changed_components(*store))
      store->eraseFromParent();
}

} // namespace rvx::compiler
