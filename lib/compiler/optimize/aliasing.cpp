// Legal when:
// - A global or constant pointer never points into local or private memory.
// - No other argument reaches what is written through a `restrict` argument, or writes what is read through one.
// Nothing else is assumed of arguments. One buffer may be passed as several, `constant` ones among them, and a buffer
// that was created read-only may be written.
#include "optimize/aliasing.h"

#include "ir/flow.h"
#include "ir/primitives.h"
#include "workgroup/item_function.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

/// Which memory a pointer into `object` is in; GenericSpace if that is not known. Constant memory counts as global. The
/// object's address space comes before the pointer's, because a call from SPIR-V may cast a pointer to whichever space
/// the library has the built-in for.
unsigned memory_of(const Value &pointer, const Value &object) {
  if (isa<AllocaInst>(object))
    return PrivateSpace;
  for (const Value *value : {&object, &pointer})
    switch (value->getType()->getPointerAddressSpace()) {
    case GlobalSpace:
    case ConstantSpace:
      return GlobalSpace;
    case LocalSpace:
      return LocalSpace;
    default:
      break;
    }
  return GenericSpace;
}

bool is_constant(const Value &pointer) {
  return pointer.getType()->isPointerTy() && pointer.getType()->getPointerAddressSpace() == ConstantSpace;
}

bool reads_constant_argument(const Instruction &instruction) {
  return instruction.mayReadFromMemory() && !instruction.hasMetadata(LLVMContext::MD_invariant_load) &&
         any_of(instruction.operand_values(), [](const Value *operand) { return is_constant(*operand); });
}

/// To LLVM, atomic and volatile loads and fences are writes too.
bool may_change_global_memory(const Instruction &instruction) {
  if (!instruction.mayWriteToMemory() || primitive_of(instruction) || isAssumeLikeIntrinsic(&instruction))
    return false;
  const auto *store = dyn_cast<StoreInst>(&instruction);
  return !store ||
         !is_contained({LocalSpace, PrivateSpace},
                       memory_of(*store->getPointerOperand(), *getUnderlyingObject(store->getPointerOperand())));
}

} // namespace

AliasResult KernelAliasAnalysis::Result::alias(const MemoryLocation &a, const MemoryLocation &b, AAQueryInfo &,
                                               const Instruction *) {
  if (!a.Ptr->getType()->isPointerTy() || !b.Ptr->getType()->isPointerTy())
    return AliasResult::MayAlias;
  if (constants == Constants::NeverAlias && is_constant(*a.Ptr) != is_constant(*b.Ptr))
    return AliasResult::NoAlias;
  const Value &first = *getUnderlyingObject(a.Ptr), &second = *getUnderlyingObject(b.Ptr);
  const unsigned first_memory = memory_of(*a.Ptr, first), second_memory = memory_of(*b.Ptr, second);
  // Local and private memory are not told apart: the arrays of work-group functions are `local` at first, and
  // place-locals moves them to the stack.
  if ((first_memory == GlobalSpace) != (second_memory == GlobalSpace) && first_memory != GenericSpace &&
      second_memory != GenericSpace)
    return AliasResult::NoAlias;
  return are_restricted(first, second) ? AliasResult::NoAlias : AliasResult::MayAlias;
}

bool are_restricted(const Value &first, const Value &second) {
  const auto one = pointer_argument(first), other = pointer_argument(second);
  return one && other && one->index != other->index && (one->is_restrict || other->is_restrict);
}

bool reads_constants_first(Function &item) {
  SmallVector<BasicBlock *> after_writes;
  for (BasicBlock &block : item)
    if (const auto write = find_if(block, may_change_global_memory); write != block.end()) {
      if (std::any_of(write, block.end(), reads_constant_argument))
        return false;
      append_range(after_writes, successors(&block));
    }
  return any_of(instructions(item), reads_constant_argument) &&
         none_of(blocks_after(after_writes, [](BasicBlock *) { return false; }),
                 [](BasicBlock *block) { return any_of(*block, reads_constant_argument); });
}

// The scopes of an inlined function's `restrict` parameters last for one call, but a region may hold the end of one
// call and the start of the next. Type-based metadata goes too. Kernels reuse local memory for another type after a
// barrier, which is safe only while the barrier's call keeps LLVM from reordering the accesses, and lowering removes
// that call.
void forget_aliasing_across_barriers(Function &item) {
  if (calls_of(item, {Primitive::Barrier, Primitive::SubGroupBarrier, Primitive::Ballot, Primitive::Shuffle}).empty())
    return;
  for (Function &function : *item.getParent())
    for (Instruction &instruction : instructions(function))
      instruction.setAAMetadata(AAMDNodes());
}

void print_constant_reads(raw_ostream &out, Function &item) {
  out << item.getName() << ": constant loads " << (reads_constants_first(item) ? "may" : "may not") << " be hoisted\n";
}

} // namespace rvx::compiler
