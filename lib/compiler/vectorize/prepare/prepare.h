// Rewrites of a copy of the item function that keep its meaning and make it fit for lanes. In the order they run.
#pragma once

#include "ir/uniformity.h"

#include <llvm/ADT/SmallVector.h>

#include <optional>
#include <string>

namespace llvm {
class BasicBlock;
class Function;

class Value;
} // namespace llvm

namespace rvx::compiler::lanes {

/// Uniformity before a chunk is chosen: whatever is computed from a work-item's id or private memory is divergent. This
/// ignores control flow, so it may only guide choices that are right either way.
Uniformity guess_uniformity(llvm::Function &function);

/// Where a block alternates between loading and storing neighbours, adds a copy that does all its loads first, for
/// when the buffers turn out to be different ones.
void delay_stores(llvm::Function &function);

/// Leaves only two-way branches and natural loops, in loop-simplify and LCSSA form.
void simplify_control_flow(llvm::Function &function);

/// Moves each loop that retries a compare-and-swap into a function, which the lanes then run one after the other.
llvm::SmallVector<llvm::Function *> outline_retry_loops(llvm::Function &function);

/// When a work-item is better off running a loop alone.
struct Scalarization {
  /// It is, if what the whole rounds of LLVM's vector loop gain makes up for what the iterations left over lose.
  struct Length {
    unsigned round;                             ///< iterations; a power of two
    double gain_by_round, loss_by_rest, set_up; ///< slots
  };
  std::optional<Length> length;
  unsigned up_to_active_lanes = 0;
  bool in_every_iteration = false; ///< so they are counted in every iteration, and the last few finish alone
};

/// Sends such work-items to copies of the loop in new functions, which lanes call one after the other. Returns those;
/// none if the loop cannot be moved.
llvm::SmallVector<llvm::Function *, 2> scalarize_loop(llvm::BasicBlock &header, const Scalarization &when);
inline constexpr const char *scalarized_loop_attribute = "rvx-long-loop";

/// Makes each work-item do the work of `rows` neighbours along `dimension`, of which its local id gives the first.
/// Fails, changing nothing, if they could take different paths in a way that cannot be foreseen at the start.
bool merge_rows(llvm::Function &function, unsigned dimension, unsigned rows);

/// Takes a load or store whose address is a choice between regular addresses apart into one for each.
void unmerge_accesses(llvm::Function &function);

/// Replaces each phi that joins copies of one computation with that computation.
void fold_equal_phis(llvm::Function &function);

/// Splits OpenCL vectors into their components. With `keep_elementwise`, those that are only loaded, combined
/// component by component and stored stay whole; the result says whether there were any.
bool split_vectors(llvm::Function &function, bool keep_elementwise, unsigned max_integer_bits);

/// Turns memcpy and memset into loads and stores.
void expand_memory_intrinsics(llvm::Function &function);

/// Gives each lane its part of every alloca, which a chunk makes as many times larger as it has lanes. Where it can,
/// it interleaves the lanes' elements, so that one index for all lanes is a contiguous access.
void lay_out_private_memory(llvm::Function &function);

/// Undoes the optimiser's disguises of 32-bit indices, and splits induction variables into a start for each
/// work-item and a count for all.
void expose_indices(llvm::Function &function);

} // namespace rvx::compiler::lanes
