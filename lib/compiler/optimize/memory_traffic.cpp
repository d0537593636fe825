// Two savings of loads and stores that LLVM does not make, in an optimised work-group function.
//
// Legal when:
// - For a load that sinks: it is simple, and nothing from there to the end of the loop may write what it reads.
// - For a store that is dropped: it is simple, and no instruction that can follow may read what it writes. The function
//   is a whole work-group, and OpenCL leaves local memory undefined at the start of the next.
#include "optimize/memory_traffic.h"

#include "ir/flow.h"
#include "ir/primitives.h"
#include "workgroup/item_function.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/AliasAnalysis.h>

using namespace llvm;

namespace rvx::compiler {
namespace {

/// Both passes ask about pairs of instructions.
constexpr uint64_t max_alias_queries = 100'000;

/// Of one register file. If hoisted values take more than the first, only the second are left to them, since a loop
/// that reads so much has values of its own too.
constexpr unsigned max_hoisted_registers = 16, kept_registers = 8;

/// A load, and the instructions that only turn it into the operand that is needed, such as a splat.
using Chain = SmallVector<Instruction *, 3>;

Chain chain_from(LoadInst &load) {
  Chain chain{&load};
  while (chain.back()->hasOneUse()) {
    auto *user = cast<Instruction>(chain.back()->user_back());
    if (user->getParent() != load.getParent() ||
        !isa<InsertElementInst, ShuffleVectorInst, CastInst, UnaryOperator>(user) ||
        count_if(user->operand_values(), IsaPred<Instruction>) != 1)
      break;
    chain.push_back(user);
  }
  return chain;
}

/// The last place that comes before all uses; null if there is none, or one is by a phi.
Instruction *before_all_uses(Instruction &value, const DominatorTree &dominators) {
  Instruction *place = nullptr;
  for (User *each : value.users()) {
    auto *user = cast<Instruction>(each);
    if (isa<PHINode>(user))
      return nullptr;
    place = place ? dominators.findNearestCommonDominator(place, user) : user;
  }
  return place;
}

class Sinker {
public:
  Sinker(Function &function, FunctionAnalysisManager &analyses, unsigned vlen)
      : loops_(analyses.getResult<LoopAnalysis>(function)),
        dominators_(analyses.getResult<DominatorTreeAnalysis>(function)),
        aliasing_(analyses.getResult<AAManager>(function)), vlen_(vlen) {}

  /// For the loads in the loop's preheader.
  bool sink_into(const Loop &loop, BasicBlock &preheader) {
    // By the innermost loop that has all the uses, and by whether they are vectors.
    MapVector<std::pair<const Loop *, unsigned>, SmallVector<Chain>> hoisted;
    for (Instruction &instruction : preheader)
      if (auto *load = dyn_cast<LoadInst>(&instruction);
          load && load->isSimple() && (load->getType()->isVectorTy() || load->getType()->isFloatingPointTy())) {
        const Chain chain = chain_from(*load);
        if (const Instruction *place = before_all_uses(*chain.back(), dominators_); place && loop.contains(place))
          hoisted[{loops_.getLoopFor(place->getParent()), load->getType()->isVectorTy()}].push_back(chain);
      }
    bool changed = false;
    for (const auto &chains : make_second_range(hoisted)) {
      unsigned taken = 0;
      for (const Chain &chain : chains)
        taken += registers(*chain.front());
      if (taken <= max_hoisted_registers)
        continue;
      const SmallVector<Instruction *> writes = writes_of(loop, preheader);
      for (const Chain &chain : reverse(chains))
        if (taken > kept_registers && is_unchanged(*cast<LoadInst>(chain.front()), writes)) {
          Instruction *place = before_all_uses(*chain.back(), dominators_);
          for (Instruction *link : chain)
            link->moveBefore(place->getIterator());
          taken -= registers(*chain.front());
          changed = true;
        }
    }
    return changed;
  }

private:
  unsigned registers(const Instruction &load) const {
    const uint64_t bits = load.getDataLayout().getTypeSizeInBits(load.getType()).getKnownMinValue();
    return load.getType()->isVectorTy() && vlen_ != 0 ? divideCeil(bits, vlen_) : 1;
  }

  static SmallVector<Instruction *> writes_of(const Loop &loop, BasicBlock &preheader) {
    SmallVector<BasicBlock *> blocks(loop.blocks());
    blocks.push_back(&preheader);
    SmallVector<Instruction *> writes;
    for (BasicBlock *block : blocks)
      for (Instruction &instruction : *block)
        if (instruction.mayWriteToMemory())
          writes.push_back(&instruction);
    return writes;
  }

  bool is_unchanged(const LoadInst &load, ArrayRef<Instruction *> writes) {
    queries_ += writes.size();
    return queries_ <= max_alias_queries && none_of(writes, [&](const Instruction *write) {
             return !(write->getParent() == load.getParent() && write->comesBefore(&load)) &&
                    isModSet(aliasing_.getModRefInfo(write, MemoryLocation::get(&load)));
           });
  }

  const LoopInfo &loops_;
  const DominatorTree &dominators_;
  AAResults &aliasing_;
  const unsigned vlen_;
  uint64_t queries_ = 0;
};

/// A pointer's address space alone is no proof, as a call from SPIR-V may cast any pointer to it.
bool is_in_local_memory(const StoreInst &store) {
  const auto *start = dyn_cast<LoadInst>(getUnderlyingObject(store.getPointerOperand()));
  return start && start->getType()->getPointerAddressSpace() == LocalSpace &&
         getUnderlyingObject(start->getPointerOperand()) == store.getFunction()->getArg(ContextParameter);
}

} // namespace

bool sink_hoisted_loads(Function &function, FunctionAnalysisManager &analyses, unsigned vlen) {
  Sinker sinker(function, analyses, vlen);
  bool changed = false;
  for (const Loop *loop : analyses.getResult<LoopAnalysis>(function).getLoopsInPreorder())
    if (BasicBlock *preheader = loop->getLoopPreheader())
      changed |= sinker.sink_into(*loop, *preheader);
  return changed;
}

bool drop_last_local_stores(Function &work_group, FunctionAnalysisManager &analyses) {
  if (work_group.hasLocalLinkage() || work_group.arg_size() <= ContextParameter)
    return false;
  const LoopInfo &loops = analyses.getResult<LoopAnalysis>(work_group);
  AAResults &aliasing = analyses.getResult<AAManager>(work_group);
  uint64_t queries = 0;
  SmallVector<StoreInst *> unread;
  for (BasicBlock &block : work_group) {
    // Alias analysis compares addresses within one iteration, which says nothing of a later one.
    if (loops.getLoopFor(&block) || queries > max_alias_queries)
      continue;
    std::optional<BlockSet> later;
    for (Instruction &instruction : block) {
      auto *store = dyn_cast<StoreInst>(&instruction);
      if (!store || !store->isSimple() || !is_in_local_memory(*store))
        continue;
      if (!later)
        later = blocks_after(to_vector(successors(&block)), [](BasicBlock *) { return false; });
      const auto reads = [&](const Instruction &other) {
        return other.mayReadFromMemory() &&
               (++queries > max_alias_queries || isRefSet(aliasing.getModRefInfo(&other, MemoryLocation::get(store))));
      };
      if (!later->contains(&block) && std::none_of(store->getIterator(), block.end(), reads) &&
          none_of(*later, [&](const BasicBlock *other) { return any_of(*other, reads); }))
        unread.push_back(store);
    }
  }
  for (StoreInst *store : unread)
    store->eraseFromParent();
  return !unread.empty();
}

} // namespace rvx::compiler
