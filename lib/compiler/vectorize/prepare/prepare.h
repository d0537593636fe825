// The passes that make a copy of the item function fit for lanes. Each keeps its meaning. They are rows of passes.def,
// and pipeline/pipeline.cpp has their order. Those that return a bool tell whether they changed anything.
#pragma once

#include "rvx/compiler/types.h"

#include <llvm/IR/PassManager.h>
#include <llvm/Support/Error.h>

#include <optional>

namespace llvm {
class Loop;
}

namespace rvx::compiler::lanes {

struct Chunk;
struct Device;

using Analyses = llvm::FunctionAnalysisManager;

/// Where a block alternates between loading and storing neighbours, adds a copy that does all its loads first, for
/// when the buffers turn out to be different ones.
void delay_stores(llvm::Function &function, Analyses &analyses);

// Our parts of simplify-control-flow.
void drop_hints(llvm::Function &function);
void fold_branches(llvm::Function &function);
void drop_dead_code(llvm::Function &function);

/// Moves each loop that retries a compare-and-swap into a function, which the lanes then run one after the other.
void outline_retry_loops(llvm::Function &function, Analyses &analyses);

/// The optimiser widens a loop's counter and its end to 64 bits. Where each work-item has an end of its own, this
/// compares them in the end's own type again, which takes half the registers.
void narrow_exit_tests(llvm::Function &function, Analyses &analyses);

/// Numbers the innermost loops from 0, so that what is learnt of a loop in one copy of a kernel can be used in another.
void number_loops(llvm::Function &function, Analyses &analyses);
std::optional<unsigned> number_of(const llvm::Loop &loop);

/// When the lanes should run a loop one after the other.
struct Scalarization {
  /// If it is long: if `trips > threshold + rest_weight * (trips % round)`. LLVM's vector loop does `round` iterations
  /// at a time, a power of two, and the rest are scalar and count against it.
  struct Length {
    unsigned round, threshold, rest_weight;
  };
  static constexpr unsigned max_weight = UINT16_MAX;

  std::optional<Length> length;
  unsigned up_to_active_lanes = 0; ///< or if so few are active
  bool in_every_iteration = false; ///< lanes are counted not only on entry, so that the last few finish by themselves

  /// The call of the pass that does this to a loop.
  std::string pass_for(unsigned loop_number) const;
};

/// Adds copies of a numbered loop in new functions, and the tests that lead to them.
llvm::Expected<bool> scalarize_loop(llvm::Function &function, Analyses &analyses, llvm::StringRef parameters);

/// Makes each work-item do the work of several neighbours along a dimension, of which its local id gives the first.
/// Changes nothing if they could take different paths in a way that cannot be foreseen at the start.
llvm::Expected<bool> merge_rows(llvm::Function &function, llvm::StringRef parameters);

/// In a loop such as a filter's `for (r...) sum += w[r] * in[y + r]`, each merged row reads what the next row read one
/// iteration earlier. This starts each row one iteration after the one before, so that they read it at the same time,
/// once. The filter may be centred, as with `r` from `-radius`, and `y + r` may be clamped.
void skew_rows(llvm::Function &function, Analyses &analyses);

/// Takes a load or store whose address is a choice between regular addresses apart into one for each.
void unmerge_accesses(llvm::Function &function, Analyses &analyses);

/// Replaces each phi that joins copies of one computation with that computation.
void fold_equal_phis(llvm::Function &function, Analyses &analyses);

/// Splits OpenCL vectors into their components. With `keep_elementwise`, those that are only loaded, combined
/// component by component and stored stay whole.
void split_vectors(llvm::Function &function, Analyses &analyses, const Target &target, bool keep_elementwise);
bool has_elementwise_vectors(llvm::Function &function);

/// Turns memcpy and memset into loads and stores.
void expand_memory_intrinsics(llvm::Function &function);

/// Gives each lane its part of every alloca, which a chunk makes as many times larger as it has lanes. Where it can,
/// it interleaves the lanes' elements, so that one index for all lanes is a contiguous access.
void lay_out_private_memory(llvm::Function &function);

/// Undoes the optimiser's disguises of 32-bit indices and clamps, and splits induction variables into a start for each
/// work-item and a count for all.
void expose_indices(llvm::Function &function, Analyses &analyses);

// These two come last, and need the chunk, or at least the dimension that its lanes run along.

/// Gives `local` arrays that the lanes walk with a stride a layout in which they are contiguous.
bool transpose_locals(llvm::Function &function, const Chunk &chunk, const Device &device);

/// Copies the code under branches such as `if (i < n)` for the chunks whose lanes all take them.
bool unmask_full_chunks(llvm::Function &function, const Chunk &chunk, const Device &device);

} // namespace rvx::compiler::lanes
