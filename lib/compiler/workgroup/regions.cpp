// Legal when:
// - No work-item reaches the private memory of another, and every alloca has a constant size.
// - Alias scopes and types have been dropped, since a region's copy puts the end of one iteration before the next.
// - A value is computed again only from local ids, allocas and pure instructions other than phis and freezes, so it has
//   one value in a work-item's whole run. Its first computation dominates the second, which therefore cannot trap.
// - A value is kept once for the group only if GroupUniformity proves it uniform.
// - Two values share a context array only if no region starts with both live.
// - Work-items share an alloca only if its address does not escape, and no path leads from one access over a sync point
//   to another without the start of its lifetime in between.
#include "workgroup/regions.h"

#include "workgroup/uniformity.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

/// A value that is live across a sync point is recomputed, and not saved, if that takes no more than this many scalar
/// instructions for each work-item.
constexpr unsigned recomputation_budget = 10;
constexpr unsigned max_recomputed_instructions = 48;
/// A vector instruction counts for this many scalar ones.
constexpr unsigned vector_instruction_cost = 3;
/// The regions share their code if their copies would have more than so many times the function's instructions, and
/// more than so many in all.
constexpr uint64_t max_copy_factor = 3, always_copied_instructions = 2000;
/// They also do if there are more of them than this, since LLVM takes quadratic time over a long row of loops.
constexpr unsigned max_separate_regions = 112;
/// The stack's own alignment. Saved vectors need no more, and more would make the function realign its frame.
constexpr Align max_context_alignment = Align::Constant<16>();

unsigned recomputation_cost(const Instruction &instruction) {
  if (instruction.isIntDivRem() || isa<CallInst, LoadInst>(instruction) || instruction.getType()->isFPOrFPVectorTy())
    return recomputation_budget + 1;
  if (instruction.getType()->isVectorTy())
    return isa<InsertElementInst>(instruction) ? 0 : vector_instruction_cost;
  return isa<CastInst>(instruction) ? 0 : 1;
}

/// The instructions that touch an alloca, through any pointer into it.
struct MemoryUses {
  SmallVector<Instruction *> accesses, lifetime_markers;
  bool escapes = false;

  explicit MemoryUses(AllocaInst &memory) {
    SetVector<Instruction *> pointers;
    pointers.insert(&memory);
    for (size_t next = 0; next < pointers.size(); ++next)
      for (Use &use : pointers[next]->uses()) {
        auto *user = cast<Instruction>(use.getUser());
        auto *call = dyn_cast<CallInst>(user);
        if (isa<GetElementPtrInst, AddrSpaceCastInst, PHINode, SelectInst>(user))
          pointers.insert(user);
        else if (user->isLifetimeStartOrEnd())
          lifetime_markers.push_back(user);
        else if (isa<LoadInst>(user) ||
                 (isa<StoreInst>(user) && use.getOperandNo() == StoreInst::getPointerOperandIndex()) ||
                 (call && call->isArgOperand(&use) && call->doesNotCapture(use.getOperandNo())))
          accesses.push_back(user);
        else if (!isa<ICmpInst>(user))
          escapes = true;
      }
  }
};

} // namespace

void isolate_sync_points(Function &function, ArrayRef<CallInst *> sync_points) {
  BasicBlock &start = function.getEntryBlock();
  BasicBlock *entry = BasicBlock::Create(function.getContext(), "frame", &function, &start);
  Instruction *jump = BranchInst::Create(&start, entry);
  for (Instruction &instruction : make_early_inc_range(instructions(function)))
    if (auto *memory = dyn_cast<AllocaInst>(&instruction))
      memory->moveBefore(jump->getIterator());
  for (CallInst *point : sync_points) {
    point->getParent()->splitBasicBlock(point, "stop");
    point->getParent()->splitBasicBlock(point->getNextNode(), "resume");
  }
}

Regions::Regions(Function &function, ArrayRef<CallInst *> sync_points, const Options &options)
    : function(function), options(options) {
  BasicBlock &entry = function.getEntryBlock();
  for (BasicBlock &block : drop_begin(function))
    original.push_back(&block);
  starts.push_back(entry.getSingleSuccessor());
  for (CallInst *point : sync_points) {
    assert(point->getParent()->size() == 2 && &point->getParent()->front() == point &&
           "isolate_sync_points must run first");
    assert(point->use_empty() && "a sync point is erased from each copy, so nothing may use its result");
    region_after[point->getParent()] = starts.size();
    starts.push_back(point->getParent()->getSingleSuccessor());
  }
  entry.getTerminator()->eraseFromParent();
  live.resize(count());
  if (sync_points.empty())
    return;
  shares_code_ = options.may_share_code && (count() > max_separate_regions || copies_pass_budget());

  const DataLayout &layout = function.getDataLayout();
  for (Instruction *instruction : to_vector(make_pointer_range(entry))) {
    auto *memory = cast<AllocaInst>(instruction);
    assert(isa<ConstantInt>(memory->getArraySize()) && "refuse-variable-arrays must run first");
    if (options.fixed_addresses || is_live_across_sync_points(*memory))
      private_memory.emplace_back(memory, allocate(*memory->getAllocationSize(layout), memory->getAlign(), false));
  }
  // The work-items will share one call of the function, so the first to pass a lifetime's end would end it for all.
  for (Instruction &instruction : make_early_inc_range(instructions(function)))
    if (instruction.isLifetimeStartOrEnd())
      instruction.eraseFromParent();
  find_live_values();
}

BlockSet Regions::blocks_of(unsigned region) const {
  return blocks_after(starts[region], [&](BasicBlock *block) { return region_after.contains(block); });
}

bool Regions::copies_pass_budget() const {
  const uint64_t budget = std::max(max_copy_factor * function.getInstructionCount(), always_copied_instructions);
  uint64_t copied = 0;
  for (unsigned region = 0; region < count() && copied <= budget; ++region)
    for (const BasicBlock *block : blocks_of(region))
      copied += block->size();
  return copied > budget;
}

Regions::ContextArray Regions::allocate(uint64_t bytes, Align alignment, bool is_shared) {
  IRBuilder<> builder(&function.getEntryBlock());
  const uint64_t stride = alignTo(bytes, alignment);
  AllocaInst *array = builder.CreateAlloca(
      ArrayType::get(builder.getInt8Ty(), SaturatingMultiply<uint64_t>(stride, is_shared ? 1 : options.items)), nullptr,
      "context");
  array->setAlignment(alignment);
  if (!is_shared)
    contexts.insert(array);
  return {array, is_shared ? 0 : stride};
}

// True if a sync point lies on a path from one access to another, and the variable's lifetime does not start anew
// between the sync point and the second access.
bool Regions::is_live_across_sync_points(AllocaInst &memory) const {
  const MemoryUses uses(memory);
  if (uses.escapes)
    return true;
  DenseMap<BasicBlock *, Instruction *> lifetime_starts;
  for (Instruction *marker : uses.lifetime_markers)
    if (cast<IntrinsicInst>(marker)->getIntrinsicID() == Intrinsic::lifetime_start)
      lifetime_starts.try_emplace(marker->getParent(), marker);
  SmallVector<BasicBlock *> accessed, needed_after;
  for (Instruction *access : uses.accesses) {
    accessed.push_back(access->getParent());
    if (Instruction *lifetime_start = lifetime_starts.lookup(access->getParent());
        !lifetime_start || access->comesBefore(lifetime_start))
      append_range(needed_after, predecessors(access->getParent()));
  }
  const BlockSet written = blocks_after(accessed, [](BasicBlock *) { return false; });
  const BlockSet needed =
      blocks_before(needed_after, [&](BasicBlock *block) { return lifetime_starts.contains(block); });
  return any_of(needed, [&](BasicBlock *block) { return region_after.contains(block) && written.contains(block); });
}

// Follows the operands of `value`, adding the instructions that it would have to repeat to `seen` and their cost to
// `cost`.
bool Regions::can_recompute(Instruction &value, SmallPtrSetImpl<Value *> &seen, unsigned &cost) const {
  if (isa<AllocaInst>(value) || primitive_of(value) == Primitive::LocalId || !seen.insert(&value).second)
    return true;
  // A second freeze may choose another value than the first did.
  if (!is_pure(value) || isa<PHINode, FreezeInst>(value) || seen.size() > max_recomputed_instructions)
    return false;
  // A uniform instruction costs nothing, since LLVM will hoist it out of the loop over the work-items.
  if (!options.uniformity || !options.uniformity->is_uniform(value))
    cost += recomputation_cost(value);
  return cost <= recomputation_budget && all_of(value.operands(), [&](Value *operand) {
           auto *source = dyn_cast<Instruction>(operand);
           return !source || can_recompute(*source, seen, cost);
         });
}

// Values that are joined by phis are versions of one source variable, such as `sum` before and after an iteration. They
// share a context array where they can, so that a phi does not become a copy from one array to another. `regions` are
// those at whose start `value` is live.
Regions::ContextArray Regions::choose_context(Instruction &value, const BitVector &regions) {
  // A value that is kept once is loaded before the loop over work-items, where shared code has no place for it.
  const bool is_shared = !shares_code_ && options.uniformity && options.uniformity->is_uniform(value);
  SmallSetVector<Value *, 8> versions;
  versions.insert(&value);
  for (size_t next = 0; next < versions.size(); ++next) {
    auto *version = dyn_cast<Instruction>(versions[next]);
    if (!version)
      continue;
    if (auto found = saved.find(version); found != saved.end()) {
      BitVector &taken = occupied[found->second.array];
      if (is_shared == (found->second.stride == 0) && !taken.anyCommon(regions)) {
        taken |= regions;
        return found->second;
      }
    }
    if (isa<PHINode>(version))
      versions.insert(version->value_op_begin(), version->value_op_end());
    for (User *user : version->users())
      if (isa<PHINode>(user))
        versions.insert(user);
  }
  const DataLayout &layout = function.getDataLayout();
  const ContextArray context =
      allocate(layout.getTypeAllocSize(value.getType()),
               std::min(layout.getABITypeAlign(value.getType()), max_context_alignment), is_shared);
  occupied[context.array] = regions;
  return context;
}

void Regions::find_live_values() {
  for (BasicBlock *defining_block : original)
    for (Instruction &value : *defining_block) {
      SmallVector<BasicBlock *> users;
      for (Use &use : value.uses()) {
        auto *user = cast<Instruction>(use.getUser());
        users.push_back(isa<PHINode>(user) ? cast<PHINode>(user)->getIncomingBlock(use) : user->getParent());
      }
      BitVector regions(count());
      for (BasicBlock *block : blocks_before(users, [&](BasicBlock *block) { return block == defining_block; }))
        if (const unsigned region = region_after.lookup(block)) {
          live[region].push_back(&value);
          regions.set(region);
        }
      SmallPtrSet<Value *, 16> seen;
      unsigned cost = 0;
      if (regions.any() && !can_recompute(value, seen, cost))
        saved[&value] = choose_context(value, regions);
    }
}

/// Makes one copy of one region, or the copy that all regions share.
class Regions::Emitter {
public:
  Emitter(Regions &regions, const Placement &placement)
      : regions(regions), placement(placement), builder(placement.start) {
    if (!regions.options.fixed_addresses)
      for (auto [memory, context] : regions.private_memory)
        map[memory] = private_addresses[memory] = address(context);
  }

  Copy emit_one(unsigned region) {
    blocks = regions.blocks_of(region);
    enter(region);
    return copy_blocks();
  }

  Copy emit_all(Value *wanted) {
    blocks.insert(regions.original.begin(), regions.original.end());
    SwitchInst *choice = nullptr;
    for (unsigned region = 0; region < regions.count(); ++region) {
      BasicBlock *entry = BasicBlock::Create(builder.getContext(), "enter", &regions.function);
      if (region == 0)
        choice = builder.CreateSwitch(wanted, entry);
      else
        choice->addCase(builder.getInt32(region), entry);
      builder.SetInsertPoint(entry);
      enter(region);
    }
    return copy_blocks();
  }

private:
  using Definition = std::pair<BasicBlock *, Value *>;

  /// Restores what the region needs, in the builder's block.
  void enter(unsigned region) {
    restored = private_addresses;
    if (regions.options.fixed_addresses && region != 0)
      for (auto [memory, context] : regions.private_memory)
        builder.CreateMemCpy(memory, memory->getAlign(), address(context), memory->getAlign(), size(*memory));
    for (Instruction *value : regions.live[region]) {
      Value *initial = restore(*value);
      map[value] = initial;
      initial_values[value].emplace_back(builder.GetInsertBlock(), initial);
    }
    entries.emplace_back(builder.GetInsertBlock(), regions.starts[region]);
  }

  Copy copy_blocks() {
    for (BasicBlock *block : blocks) {
      copy.blocks.push_back(CloneBasicBlock(block, map, "", &regions.function));
      map[block] = copy.blocks.back();
    }
    for (auto [entry, start] : entries) {
      builder.SetInsertPoint(entry);
      builder.CreateBr(cast<BasicBlock>(map[start]));
    }
    for (auto [block, clone] : zip(blocks, copy.blocks)) {
      for (PHINode &phi : clone->phis())
        phi.removeIncomingValueIf([&](unsigned index) { return !blocks.contains(phi.getIncomingBlock(index)); }, false);
      if (const unsigned next = regions.region_after.lookup(block))
        leave(*clone, next);
      else if (isa<ReturnInst>(block->getTerminator()))
        leave(*clone, regions.count());
    }
    remapInstructionsInBlocks(copy.blocks, map);
    for (const auto &[value, initial] : initial_values)
      if (blocks.contains(value->getParent()))
        merge_definitions(*cast<Instruction>(map[value]), initial);
    for (BasicBlock *block : copy.blocks)
      for (Instruction &instruction : make_early_inc_range(*block))
        if (primitive_of(instruction) == Primitive::LocalId) {
          instruction.replaceAllUsesWith(placement.local_id[local_id_dimension(instruction)]);
          instruction.eraseFromParent();
        }
    for (const Exit &exit : copy.exits)
      exit.block->getTerminator()->eraseFromParent();
    return copy;
  }

  uint64_t size(const AllocaInst &memory) const { return *memory.getAllocationSize(memory.getDataLayout()); }

  Value *address(const ContextArray &context) {
    if (context.stride == 0)
      return context.array;
    return builder.CreateInBoundsGEP(ArrayType::get(builder.getInt8Ty(), context.stride), context.array,
                                     placement.item);
  }

  Value *restore(Instruction &value) {
    if (Value *known = restored.lookup(&value))
      return known;
    Value *result = &value;
    if (auto found = regions.saved.find(&value); found != regions.saved.end()) {
      // A uniform value is loaded before the loop over work-items, because the first of them may already store its next
      // value there.
      const ContextArray &context = found->second;
      const IRBuilderBase::InsertPointGuard guard(builder);
      if (context.stride == 0)
        builder.SetInsertPoint(placement.preheader, placement.preheader->getFirstInsertionPt());
      result = builder.CreateAlignedLoad(value.getType(), address(context), context.array->getAlign(), value.getName());
    } else if (primitive_of(value) == Primitive::LocalId) {
      result = placement.local_id[local_id_dimension(value)];
    } else if (!isa<AllocaInst>(value)) {
      assert(!isa<PHINode>(value) && !value.mayHaveSideEffects() && "a value that cannot be recomputed must be saved");
      Instruction *clone = value.clone();
      for (Use &operand : clone->operands())
        if (auto *source = dyn_cast<Instruction>(operand))
          operand = restore(*source);
      result = builder.Insert(clone, value.getName());
    }
    return restored[&value] = result;
  }

  /// Ends the region in `block`, and saves what region `next` needs. The stores name the original values, and are
  /// remapped together with the cloned code.
  void leave(BasicBlock &block, unsigned next) {
    const bool is_sync_point = next < regions.count();
    copy.exits.push_back({&block, next, (is_sync_point ? &block.front() : block.getTerminator())->getDebugLoc()});
    block.getTerminator()->eraseFromParent();
    if (is_sync_point)
      block.front().eraseFromParent();
    builder.SetInsertPoint(&block);
    if (is_sync_point) {
      for (Instruction *value : regions.live[next])
        if (auto found = regions.saved.find(value); found != regions.saved.end() && blocks.contains(value->getParent()))
          builder.CreateAlignedStore(value, address(found->second), found->second.array->getAlign());
      if (regions.options.fixed_addresses)
        for (auto [memory, context] : regions.private_memory)
          builder.CreateMemCpy(address(context), memory->getAlign(), memory, memory->getAlign(), size(*memory));
    }
    builder.CreateUnreachable();
  }

  /// In a loop, a value may be both live at the region's start and computed again within the region. Its uses then need
  /// phis that choose between the restored value and the new one.
  void merge_definitions(Instruction &later, ArrayRef<Definition> initial) const {
    SSAUpdater updater;
    updater.Initialize(later.getType(), later.getName());
    for (auto [entry, value] : initial)
      updater.AddAvailableValue(entry, value);
    updater.AddAvailableValue(later.getParent(), &later);
    for (Use *use : to_vector(make_pointer_range(later.uses())))
      if (auto *user = cast<Instruction>(use->getUser()); isa<PHINode>(user) || user->getParent() != later.getParent())
        updater.RewriteUse(*use);
  }

  Regions &regions;
  const Placement &placement;
  IRBuilder<> builder;
  BlockSet blocks;
  ValueToValueMapTy map;
  DenseMap<Value *, Value *> private_addresses, restored;
  SmallVector<std::pair<BasicBlock *, BasicBlock *>> entries; ///< each with the original block that it leads to
  MapVector<Instruction *, SmallVector<Definition, 1>> initial_values; ///< at each entry where the value is live
  Copy copy;
};

Regions::Copy Regions::emit(unsigned region, const Placement &placement) {
  assert(region < count() && !placement.start->getTerminator() && "the copy is appended to an open block");
  return Emitter(*this, placement).emit_one(region);
}

Regions::Copy Regions::emit_all(Value *region, const Placement &placement) {
  assert(shares_code_ && !placement.start->getTerminator() && "the copy is appended to an open block");
  return Emitter(*this, placement).emit_all(region);
}

void Regions::erase_original() {
  for (BasicBlock *block : original)
    block->dropAllReferences();
  for (BasicBlock *block : original)
    block->eraseFromParent();
  for (auto [memory, context] : private_memory)
    if (memory->use_empty())
      memory->eraseFromParent();
}

} // namespace rvx::compiler
