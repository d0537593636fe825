#include "backend/aliasing.h"

#include "workgroup/item_function.h"
#include "workgroup/primitives.h"

#include <llvm/Analysis/ValueTracking.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

/// GenericSpace if it is not known. Constant memory is global memory.
unsigned memory_of(const Value &pointer, const Value &object) {
  for (const Value *value : {&pointer, &object})
    switch (value->getType()->getPointerAddressSpace()) {
    case GlobalSpace:
    case ConstantSpace:
      return GlobalSpace;
    case LocalSpace:
      return LocalSpace;
    default:
      break;
    }
  return isa<AllocaInst>(object) ? PrivateSpace : GenericSpace;
}

} // namespace

AliasResult KernelAliasAnalysis::Result::alias(const MemoryLocation &a, const MemoryLocation &b, AAQueryInfo &,
                                               const Instruction *) {
  if (!a.Ptr->getType()->isPointerTy() || !b.Ptr->getType()->isPointerTy())
    return AliasResult::MayAlias;
  // Such a pair may overlap, but only where nothing is written.
  if ((a.Ptr->getType()->getPointerAddressSpace() == ConstantSpace) !=
      (b.Ptr->getType()->getPointerAddressSpace() == ConstantSpace))
    return AliasResult::NoAlias;
  const Value &first = *getUnderlyingObject(a.Ptr), &second = *getUnderlyingObject(b.Ptr);
  const unsigned first_memory = memory_of(*a.Ptr, first), second_memory = memory_of(*b.Ptr, second);
  // Local and private memory are not told apart: what collectives share starts as local, and ends on the stack.
  if ((first_memory == GlobalSpace) != (second_memory == GlobalSpace) && first_memory != GenericSpace &&
      second_memory != GenericSpace)
    return AliasResult::NoAlias;
  const auto one = pointer_argument(first), other = pointer_argument(second);
  if (one && other && one->index != other->index && (one->is_restrict || other->is_restrict))
    return AliasResult::NoAlias;
  return AliasResult::MayAlias;
}

} // namespace rvx::compiler
