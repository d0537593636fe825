// Gives each lane its own part of every private variable, and turns memcpy and memset into loads and stores.
//
// Legal when:
// - Every alloca was static in the item function.
// - Lanes are interleaved, in granules of the largest access, only if a variable is used for nothing but loads and
//   stores that are aligned to their size, a power of two, through pointers that can point nowhere else. No access then
//   straddles two granules, and no address escapes. Otherwise the lanes' copies lie side by side, which is always
//   right.
// - A memcpy or memset moves units that divide its length and both alignments, so it touches the same bytes. A memmove
//   stays a call.
#include "vectorize/chunk.h"
#include "vectorize/prepare/prepare.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Support/KnownBits.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

using namespace llvm;

namespace rvx::compiler::lanes {
namespace {

constexpr uint64_t max_unrolled_moves = 16;
constexpr unsigned log2_of_widest_move = 3;

/// All that is done with the address of an alloca.
struct Uses {
  SetVector<Instruction *> pointers;
  SmallVector<Instruction *> accesses;
  bool is_plain = true; ///< nothing but aligned loads and stores, through pointers that can point nowhere else
  uint64_t smallest = UINT64_MAX, largest = 1;

  explicit Uses(AllocaInst &variable) {
    pointers.insert(&variable);
    for (size_t index = 0; index < pointers.size(); ++index)
      for (Use &use : pointers[index]->uses())
        note(use);
    for (Instruction *pointer : pointers)
      for (Value *source : pointer->operands())
        is_plain &= !source->getType()->isPointerTy() || isa<UndefValue>(source) ||
                    pointers.contains(dyn_cast<Instruction>(source));
  }

  void note(Use &use) {
    auto *user = cast<Instruction>(use.getUser());
    if (isa<GetElementPtrInst, PHINode, SelectInst, AddrSpaceCastInst>(user)) {
      pointers.insert(user);
    } else if (isa<LoadInst>(user) || (isa<StoreInst>(user) && use.getOperandNo() == 1)) {
      const uint64_t size = user->getDataLayout().getTypeStoreSize(getLoadStoreType(user));
      accesses.push_back(user);
      is_plain &= isPowerOf2_64(size) && getLoadStoreAlignment(user).value() >= size;
      smallest = std::min(smallest, size);
      largest = std::max(largest, size);
    } else {
      is_plain = false;
    }
  }
};

/// The distance of each pointer from the start of its alloca.
class Offsets {
public:
  explicit Offsets(Type *index_type) : type_(index_type) {}

  Value *of(Value *pointer) {
    if (isa<AllocaInst, UndefValue>(pointer))
      return ConstantInt::get(type_, 0);
    if (Value *known = known_.lookup(pointer))
      return known;
    auto *instruction = cast<Instruction>(pointer);
    IRBuilder<> builder(instruction);
    Value *offset = nullptr;
    if (auto *phi = dyn_cast<PHINode>(pointer)) {
      PHINode *merged = builder.CreatePHI(type_, phi->getNumIncomingValues());
      offset = known_[pointer] = merged;
      for (auto [value, block] : zip(phi->incoming_values(), phi->blocks()))
        merged->addIncoming(of(value), block);
      return offset;
    }
    if (auto *select = dyn_cast<SelectInst>(pointer)) {
      Value *chosen = of(select->getTrueValue());
      offset = builder.CreateSelect(select->getCondition(), chosen, of(select->getFalseValue()));
    } else {
      offset = of(instruction->getOperand(0));
      if (isa<GetElementPtrInst>(pointer))
        offset = builder.CreateAdd(offset, emitGEPOffset(&builder, instruction->getDataLayout(), instruction));
    }
    return known_[pointer] = offset;
  }

private:
  Type *const type_;
  DenseMap<Value *, Value *> known_;
};

void interleave(AllocaInst &variable, const Uses &uses, Value *lane, Value *lane_count) {
  const uint64_t granule = uses.largest;
  variable.setAlignment(std::max(variable.getAlign(), Align(granule)));
  Offsets offsets(lane->getType());
  for (Instruction *access : uses.accesses) {
    Value *offset = offsets.of(getLoadStorePointerOperand(access));
    IRBuilder<> builder(access);
    Value *address =
        builder.CreatePtrAdd(&variable, builder.CreateMul(lane, ConstantInt::get(lane->getType(), granule)));
    if (getLoadStoreAlignment(access) < granule) {
      address = builder.CreatePtrAdd(address, builder.CreateAnd(offset, granule - 1));
      offset = builder.CreateAnd(offset, -granule);
    }
    access->setOperand(isa<StoreInst>(access) ? 1 : 0,
                       builder.CreatePtrAdd(address, builder.CreateMul(offset, lane_count)));
    const Align alignment = std::min(getLoadStoreAlignment(access), Align(granule));
    if (auto *load = dyn_cast<LoadInst>(access))
      load->setAlignment(alignment);
    else
      cast<StoreInst>(access)->setAlignment(alignment);
  }
}

void place_side_by_side(AllocaInst &variable, Instruction *lane) {
  IRBuilder<> builder(lane->getNextNode());
  const uint64_t bytes = alignTo(*variable.getAllocationSize(variable.getDataLayout()), variable.getAlign());
  Value *own = builder.CreatePtrAdd(&variable, builder.CreateMul(lane, ConstantInt::get(lane->getType(), bytes)));
  variable.replaceUsesWithIf(own, [&](Use &use) { return use.getUser() != own; });
}

/// The bytes to move at a time. No more than the variable's other accesses take, or its granule would grow.
uint64_t unit_of(MemIntrinsic &move) {
  const unsigned length_zeros = computeKnownBits(move.getLength(), move.getDataLayout()).countMinTrailingZeros();
  uint64_t unit =
      std::min(uint64_t{1} << std::min(length_zeros, log2_of_widest_move), move.getDestAlign().valueOrOne().value());
  if (auto *copy = dyn_cast<MemCpyInst>(&move))
    unit = std::min(unit, copy->getSourceAlign().valueOrOne().value());
  for (Value *argument : move.args())
    if (auto *variable = dyn_cast<AllocaInst>(getUnderlyingObject(argument)))
      unit = std::min(unit, bit_floor(Uses(*variable).smallest));
  return unit;
}

void expand(MemIntrinsic &move, uint64_t unit) {
  IRBuilder<> builder(&move);
  Type *type = builder.getIntNTy(8 * unit);
  Value *filler = nullptr;
  if (auto *fill = dyn_cast<MemSetInst>(&move))
    filler = builder.CreateMul(builder.CreateZExt(fill->getValue(), type),
                               builder.getInt(APInt::getSplat(8 * unit, APInt(8, 1))));
  const auto move_one = [&](Value *index) {
    Value *value = filler
                       ? filler
                       : builder.CreateAlignedLoad(type, builder.CreateInBoundsGEP(type, move.getArgOperand(1), index),
                                                   Align(unit), move.isVolatile());
    builder.CreateAlignedStore(value, builder.CreateInBoundsGEP(type, move.getRawDest(), index), Align(unit),
                               move.isVolatile());
  };
  Type *index_type = move.getDataLayout().getIndexType(move.getRawDest()->getType());
  Value *count = builder.CreateLShr(builder.CreateZExtOrTrunc(move.getLength(), index_type), Log2_64(unit));
  if (auto *known = dyn_cast<ConstantInt>(count); known && known->getZExtValue() <= max_unrolled_moves) {
    for (uint64_t index = 0; index < known->getZExtValue(); ++index)
      move_one(ConstantInt::get(index_type, index));
  } else {
    Instruction *if_any = SplitBlockAndInsertIfThen(builder.CreateIsNotNull(count), &move, false);
    const auto [body, index] = SplitBlockAndInsertSimpleForLoop(count, if_any->getIterator());
    builder.SetInsertPoint(body);
    builder.SetCurrentDebugLocation(move.getDebugLoc());
    move_one(index);
  }
  move.eraseFromParent();
}

} // namespace

void expand_memory_intrinsics(Function &function) {
  SmallVector<std::pair<MemIntrinsic *, uint64_t>> moves;
  for (Instruction &instruction : instructions(function))
    if (isa<MemCpyInst, MemSetInst>(instruction))
      moves.emplace_back(cast<MemIntrinsic>(&instruction), unit_of(cast<MemIntrinsic>(instruction)));
  for (const auto &[move, unit] : moves)
    expand(*move, unit);
}

void lay_out_private_memory(Function &function) {
  BasicBlock &entry = function.getEntryBlock();
  SmallVector<AllocaInst *> variables;
  // All were in the entry block, but earlier rewrites may have split it.
  for (Instruction &instruction : instructions(function))
    if (auto *variable = dyn_cast<AllocaInst>(&instruction))
      variables.push_back(variable);
  if (variables.empty())
    return;
  for (AllocaInst *variable : variables) {
    assert(isa<ConstantInt>(variable->getArraySize()) && "private arrays have constant sizes");
    variable->moveBefore(entry, entry.begin());
  }
  IRBuilder<> builder(&entry, entry.getFirstNonPHIOrDbgOrAlloca());
  Value *lane_count = builder.CreateCall(declare(LaneQuery::Count, function));
  Instruction *lane = builder.CreateCall(declare(LaneQuery::Index, function));
  for (AllocaInst *variable : variables) {
    if (const Uses uses(*variable); uses.is_plain)
      interleave(*variable, uses, lane, lane_count);
    else
      place_side_by_side(*variable, lane);
  }
  drop_dead_code(function);
}

} // namespace rvx::compiler::lanes
