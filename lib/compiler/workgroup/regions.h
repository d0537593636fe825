// Cuts a function at its stops: the calls at which work-items wait for each other.
//
// Region 0 starts at the function's entry and region n after stop n - 1. A region holds all the code from there up to
// the next stops or a return, so regions overlap, and each gets its own copy. The caller decides which work-item runs
// which region when; this carries each work-item's values and private memory from one region to the next.
#pragma once

#include "ir/flow.h"
#include "ir/primitives.h"

#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/SmallPtrSet.h>

#include <array>
#include <vector>

namespace rvx::compiler {

class GroupUniformity;

/// Puts each stop in a block of its own, and leaves the entry block with only the function's allocas.
/// All blocks must be reachable.
void isolate_stops(llvm::Function &function, llvm::ArrayRef<llvm::CallInst *> stops);

class Regions {
public:
  struct Options {
    uint64_t items = 1;                          ///< how many run the function by turns
    const GroupUniformity *uniformity = nullptr; ///< if given, what is uniform is kept once
    bool fixed_addresses = false; ///< copy private memory in and out, so that a debugger finds it in one place
  };

  /// One turn of one work-item.
  struct Turn {
    llvm::BasicBlock *once;  ///< runs before the region's first turn
    llvm::BasicBlock *start; ///< has no terminator yet
    llvm::Value *item;       ///< below Options::items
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

  /// The stops are isolated, and their results unused. The entry block loses its terminator: the caller goes on there.
  Regions(llvm::Function &function, llvm::ArrayRef<llvm::CallInst *> stops, const Options &options);

  unsigned count() const { return starts.size(); }
  Copy emit(unsigned region, const Turn &turn);

  /// Whether the work-items take turns in this alloca, as they do when it holds nothing across a stop.
  bool is_reused(const llvm::AllocaInst &memory) const { return !contexts.contains(&memory); }

  /// Call when all regions have been emitted.
  void erase_original();

private:
  class Emitter;

  struct Context {
    llvm::AllocaInst *array = nullptr;
    uint64_t stride = 0; ///< 0 if the work-items share one element
  };

  void find_live_values();
  bool holds_data_across_stops(llvm::AllocaInst &memory) const;
  bool add_recomputation(llvm::Instruction &value, llvm::SmallPtrSetImpl<llvm::Value *> &seen, unsigned &cost) const;
  Context choose_context(llvm::Instruction &value, const llvm::BitVector &regions);
  Context allocate(uint64_t bytes, llvm::Align alignment, bool is_shared);

  llvm::Function &function;
  Options options;
  llvm::SmallVector<llvm::BasicBlock *> original, starts;
  llvm::DenseMap<llvm::BasicBlock *, unsigned> region_after;    ///< by a stop's block
  std::vector<llvm::SmallVector<llvm::Instruction *>> live;     ///< at the start of each region
  llvm::DenseMap<llvm::Instruction *, Context> saved;           ///< the live values that are not recomputed
  llvm::DenseMap<llvm::AllocaInst *, llvm::BitVector> occupied; ///< the regions at whose start a context is in use
  llvm::SmallVector<std::pair<llvm::AllocaInst *, Context>> private_memory;
  llvm::SmallPtrSet<const llvm::AllocaInst *, 16> contexts;
};

} // namespace rvx::compiler
