// Splits OpenCL vectors into their components, except for webs that can stay whole. A web is a set of instructions
// that are connected by vector values.
//
// Legal when: a web stays whole only if its instructions treat all components alike, so that they do the same to the
// vectors of all lanes laid end to end. A short vector moves as one integer of exactly its size, so no access grows.
// Bit casts are taken apart in little-endian order.
#include "vectorize/analysis/guessed_uniformity.h"
#include "vectorize/analysis/operations.h"
#include "vectorize/prepare/prepare.h"

#include <llvm/ADT/EquivalenceClasses.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Scalar/Scalarizer.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

bool touches_vectors(const Instruction &instruction) {
  return instruction.getType()->isVectorTy() ||
         any_of(instruction.operands(), [](const Value *operand) { return operand->getType()->isVectorTy(); });
}

bool is_elementwise(const Instruction &instruction) {
  Type *type = isa<StoreInst>(instruction) ? instruction.getOperand(0)->getType() : instruction.getType();
  if (!type->isVectorTy() || !isPowerOf2_32(components_of(type)) || type->isPtrOrPtrVectorTy())
    return false;
  if (splat_source(instruction))
    return true;
  if (const auto *call = dyn_cast<IntrinsicInst>(&instruction))
    return isTriviallyVectorizable(call->getIntrinsicID());
  if (isa<CastInst>(instruction))
    return instruction.getOperand(0)->getType()->isVectorTy();
  return isa<BinaryOperator, UnaryOperator, CmpInst, SelectInst, FreezeInst, PHINode, LoadInst, StoreInst>(instruction);
}

/// The instructions of each divergent web that touches memory and treats all components alike.
SmallVector<Instruction *> elementwise_webs(Function &function) {
  const Uniformity uniformity = guess_uniformity(function);
  EquivalenceClasses<const Instruction *> webs;
  SmallVector<Instruction *> members;
  for (Instruction &instruction : instructions(function)) {
    if (uniformity.is_uniform(&instruction) || !touches_vectors(instruction))
      continue;
    members.push_back(&instruction);
    webs.insert(&instruction);
    for (const Value *operand : instruction.operands())
      if (operand->getType()->isVectorTy() && uniformity.is_divergent(operand))
        webs.unionSets(&instruction, cast<Instruction>(operand));
  }
  SmallPtrSet<const Instruction *, 8> mixed, reaches_memory;
  for (const Instruction *member : members) {
    if (!is_elementwise(*member))
      mixed.insert(webs.getLeaderValue(member));
    else if (isa<LoadInst, StoreInst>(member))
      reaches_memory.insert(webs.getLeaderValue(member));
  }
  erase_if(members, [&](const Instruction *member) {
    return mixed.contains(webs.getLeaderValue(member)) || !reaches_memory.contains(webs.getLeaderValue(member));
  });
  return members;
}

/// A bitcast between different numbers of elements, as shifts of the elements.
Value *regroup(IRBuilderBase &builder, Value *source, Type *type) {
  const unsigned from_bits = source->getType()->getScalarSizeInBits(), to_bits = type->getScalarSizeInBits();
  Type *work = builder.getIntNTy(std::max(from_bits, to_bits)), *element = builder.getIntNTy(to_bits);
  Value *result = PoisonValue::get(type);
  for (unsigned to = 0; to < components_of(type); ++to) {
    Value *bits = nullptr;
    for (unsigned from = to * to_bits / from_bits; from * from_bits < (to + 1) * to_bits; ++from) {
      Value *piece = source->getType()->isVectorTy() ? builder.CreateExtractElement(source, from) : source;
      piece = builder.CreateZExt(builder.CreateBitCast(piece, builder.getIntNTy(from_bits)), work);
      const int shift = int(from * from_bits) - int(to * to_bits);
      piece = shift > 0 ? builder.CreateShl(piece, shift) : shift < 0 ? builder.CreateLShr(piece, -shift) : piece;
      piece = builder.CreateTrunc(piece, element);
      bits = bits ? builder.CreateOr(bits, piece) : piece;
    }
    bits = builder.CreateBitCast(bits, type->getScalarType());
    result = type->isVectorTy() ? builder.CreateInsertElement(result, bits, to) : bits;
  }
  return result;
}

/// A short vector moves as one integer, which is contiguous across lanes where its components would be strided.
void access_as_integer(Instruction &access, unsigned max_bits) {
  Type *type = getLoadStoreType(&access);
  const uint64_t bits = type->getPrimitiveSizeInBits();
  if (!type->isVectorTy() || type->getScalarSizeInBits() < 8 || bits > max_bits || !isPowerOf2_64(bits) ||
      getLoadStoreAlignment(&access).value() * 8 < bits)
    return;
  IRBuilder<> builder(&access);
  Type *integer = builder.getIntNTy(bits);
  if (isa<StoreInst>(access)) {
    // A component that is poison must not spoil the others.
    access.setOperand(0, regroup(builder, builder.CreateFreeze(access.getOperand(0)), integer));
    return;
  }
  Instruction *load = builder.Insert(access.clone());
  load->mutateType(integer);
  load->dropPoisonGeneratingMetadata();
  access.replaceAllUsesWith(regroup(builder, load, type));
  access.eraseFromParent();
}

} // namespace

bool has_elementwise_vectors(Function &function) { return !elementwise_webs(function).empty(); }

void split_vectors(Function &function, Analyses &analyses, const Target &target, bool keep_elementwise) {
  if (none_of(instructions(function), touches_vectors))
    return;
  const unsigned max_integer_bits = Device::of(target, function.getDataLayout()).integer_bits;
  // LLVM's scalariser splits every vector that it finds. So those that stay whole are taken out of the function while
  // it runs, and a fence marks the place of each.
  SmallVector<std::pair<Instruction *, Instruction *>> absent;
  for (Instruction *member : keep_elementwise ? elementwise_webs(function) : SmallVector<Instruction *>()) {
    BasicBlock *block = member->getParent();
    const auto place = isa<PHINode>(member) ? block->getFirstNonPHIIt() : member->getIterator();
    absent.emplace_back(member,
                        new FenceInst(function.getContext(), AtomicOrdering::Acquire, SyncScope::System, place));
    member->removeFromParent();
  }

  const Uniformity uniformity = guess_uniformity(function);
  for (Instruction *instruction : to_vector(make_pointer_range(instructions(function)))) {
    if (isa<LoadInst, StoreInst>(instruction) && uniformity.is_divergent(getLoadStorePointerOperand(instruction))) {
      access_as_integer(*instruction, max_integer_bits);
    } else if (isa<BitCastInst>(instruction) && touches_vectors(*instruction) &&
               (instruction->getType()->isVectorTy() != instruction->getOperand(0)->getType()->isVectorTy() ||
                components_of(instruction->getType()) != components_of(instruction->getOperand(0)->getType()))) {
      IRBuilder<> builder(instruction);
      instruction->replaceAllUsesWith(regroup(builder, instruction->getOperand(0), instruction->getType()));
      instruction->eraseFromParent();
    }
  }
  // It is called directly, because the function is not valid IR until they are back.
  ScalarizerPass({.ScalarizeLoadStore = true}).run(function, analyses);

  for (auto [member, marker] : absent) {
    member->insertBefore(isa<PHINode>(member) ? marker->getParent()->begin() : marker->getIterator());
    marker->eraseFromParent();
  }
  drop_dead_code(function);
}

} // namespace rvx::compiler::lanes
