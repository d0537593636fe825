// The code generator has no place for KernelAliasAnalysis, so it would keep every load behind every earlier store. And
// once `local` variables have their addresses, no pass can tell them apart. Alias scopes carry both facts on.
//
// Legal when: the conditions of aliasing.cpp hold, and each access stays within the variable that its address is
// computed from. Both are true of the whole launch, so the scopes hold between work-items and across barriers too.
#include "optimize/scopes.h"

#include "optimize/aliasing.h"
#include "workgroup/item_function.h"
#include "workgroup/locals.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

/// Each object lists all the others, and LLVM goes through those lists for each pair of accesses.
constexpr size_t max_objects = 24;

/// The one address, or vector of addresses, through which it touches memory; null if there is no such thing.
const Value *address_of(const Instruction &access) {
  if (access.isVolatile() || access.isAtomic())
    return nullptr;
  const auto *call = dyn_cast<IntrinsicInst>(&access);
  if (!call)
    return getLoadStorePointerOperand(&access);
  const auto is_address = [](const Use &argument) { return argument->getType()->isPtrOrPtrVectorTy(); };
  // LLVM does not say of these that they touch only what their arguments point to.
  const bool is_vector_access =
      is_contained({Intrinsic::masked_gather, Intrinsic::masked_scatter}, call->getIntrinsicID()) ||
      call->getCalledFunction()->getName().starts_with("llvm.riscv.seg");
  if (!call->mayReadOrWriteMemory() || !(is_vector_access || call->onlyAccessesArgMemory()) ||
      count_if(call->args(), is_address) != 1)
    return nullptr;
  return *find_if(call->args(), is_address);
}

bool is_local_variable(const Value &object) {
  const auto *variable = dyn_cast<GlobalVariable>(&object);
  return variable && is_in_local_memory(*variable);
}

/// The pointer argument or `local` variable that the access is within; null if that is not known.
const Value *object_of(const Instruction &access) {
  const Value *address = address_of(access);
  if (!address)
    return nullptr;
  const Value *object = getUnderlyingObjectAggressive(address);
  return pointer_argument(*object) || is_local_variable(*object) ? object : nullptr;
}

bool never_overlap(const Value &one, const Value &other) {
  if (is_local_variable(one) || is_local_variable(other))
    return &one != &other;
  return are_restricted(one, other);
}

} // namespace

void scope_accesses(Function &work_group) {
  MapVector<const Value *, SmallVector<Instruction *>> accesses;
  for (Instruction &instruction : instructions(work_group))
    if (const Value *object = object_of(instruction);
        object && (accesses.size() < max_objects || accesses.contains(object)))
      accesses[object].push_back(&instruction);

  LLVMContext &context = work_group.getContext();
  MDBuilder builder(context);
  MDNode *domain = builder.createAnonymousAliasScopeDomain();
  DenseMap<const Value *, MDNode *> scopes;
  for (const Value *object : make_first_range(accesses))
    scopes[object] = builder.createAnonymousAliasScope(domain);
  for (const auto &[object, its_accesses] : accesses) {
    SmallVector<Metadata *> others;
    for (const Value *other : make_first_range(accesses))
      if (never_overlap(*object, *other))
        others.push_back(scopes[other]);
    if (others.empty())
      continue;
    for (const auto &[kind, list] : {std::pair(LLVMContext::MD_alias_scope, MDNode::get(context, scopes[object])),
                                     std::pair(LLVMContext::MD_noalias, MDNode::get(context, others))})
      for (Instruction *access : its_accesses)
        access->setMetadata(kind, MDNode::concatenate(access->getMetadata(kind), list));
  }
}

} // namespace rvx::compiler
