// Cuts a function into regions at its sync points, which are the calls at which work-items wait for each other:
// barriers, or sub-group primitives.
//
// Region 0 starts at the function's entry, and region n just after sync point n - 1. A region is all the code that can
// run from there until the next sync point or a return. So regions may overlap, and each gets its own copy of the code:
//
//   A; while (c) { B; barrier(); C; } D;      region 0: A, then B or D      region 1: C, then B or D
//
// In a row of optional barriers, each region takes in all the code after it, so the copies grow with the square of the
// kernel. Past a budget, the regions therefore share one copy, which has an entry for each of them.
//
// The caller emits the loops that decide which work-item runs which region when. Other work-items run between two
// regions of one work-item, so this class saves its live values and its private memory in context arrays, which lie on
// the stack and have an element for each work-item.
#pragma once

#include "ir/flow.h"
#include "ir/primitives.h"

#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/SmallPtrSet.h>

#include <array>
#include <vector>

namespace rvx::compiler {

class GroupUniformity;

/// Puts each sync point in a block of its own, and leaves the entry block with only the function's allocas. All blocks
/// must be reachable.
void isolate_sync_points(llvm::Function &function, llvm::ArrayRef<llvm::CallInst *> sync_points);

class Regions {
public:
  struct Options {
    uint64_t items = 1;                          ///< how many work-items run the function, one after another
    const GroupUniformity *uniformity = nullptr; ///< if given, a uniform value is saved once for all of them
    bool fixed_addresses = false; ///< copy private memory in and out, so that a debugger finds it in one place
    bool may_share_code = false;  ///< the caller asks shares_code()
  };

  /// Where in the caller's loop over work-items a copy of a region goes, and which work-item runs it there.
  struct Placement {
    llvm::BasicBlock *preheader; ///< runs once, before the first work-item enters the region
    llvm::BasicBlock *start;     ///< runs for each work-item; has no terminator yet
    llvm::Value *item;           ///< the work-item's index in the context arrays, below Options::items
    std::array<llvm::Value *, 3> local_id;
  };

  struct Exit {
    llvm::BasicBlock *block; ///< has no terminator yet
    unsigned next;           ///< the region that follows; count() for a return
    llvm::DebugLoc location;
  };

  struct Copy {
    llvm::SmallVector<llvm::BasicBlock *> blocks;
    llvm::SmallVector<Exit> exits;
  };

  /// The sync points must have been through isolate_sync_points, and nothing may use their results. The entry block
  /// loses its terminator, so that the caller can start its loops there.
  Regions(llvm::Function &function, llvm::ArrayRef<llvm::CallInst *> sync_points, const Options &options);

  unsigned count() const { return starts.size(); }
  Copy emit(unsigned region, const Placement &placement);

  /// Whether the caller must call emit_all once, in place of emit for each region.
  bool shares_code() const { return shares_code_; }
  /// The copy that all regions share. `region` says at run time which one the work-item enters.
  Copy emit_all(llvm::Value *region, const Placement &placement);

  /// Whether all work-items use the same bytes of this alloca, one after another. They do for a variable that is not
  /// live across a sync point, and for a saved uniform value.
  bool is_shared_by_items(const llvm::AllocaInst &memory) const { return !contexts.contains(&memory); }

  /// Call when all regions have been emitted.
  void erase_original();

private:
  class Emitter;

  struct ContextArray {
    llvm::AllocaInst *array = nullptr;
    uint64_t stride = 0; ///< 0 if the work-items share one element
  };

  BlockSet blocks_of(unsigned region) const;
  bool copies_pass_budget() const;
  void find_live_values();
  bool is_live_across_sync_points(llvm::AllocaInst &memory) const;
  bool can_recompute(llvm::Instruction &value, llvm::SmallPtrSetImpl<llvm::Value *> &seen, unsigned &cost) const;
  ContextArray choose_context(llvm::Instruction &value, const llvm::BitVector &regions);
  ContextArray allocate(uint64_t bytes, llvm::Align alignment, bool is_shared);

  llvm::Function &function;
  Options options;
  bool shares_code_ = false;
  llvm::SmallVector<llvm::BasicBlock *> original, starts;
  llvm::DenseMap<llvm::BasicBlock *, unsigned> region_after;    ///< by the block of a sync point
  std::vector<llvm::SmallVector<llvm::Instruction *>> live;     ///< at the start of each region
  llvm::DenseMap<llvm::Instruction *, ContextArray> saved;      ///< the live values that are not recomputed
  llvm::DenseMap<llvm::AllocaInst *, llvm::BitVector> occupied; ///< the regions at whose start an array is in use
  llvm::SmallVector<std::pair<llvm::AllocaInst *, ContextArray>> private_memory;
  llvm::SmallPtrSet<const llvm::AllocaInst *, 16> contexts;
};

} // namespace rvx::compiler
