// The attributes and metadata through which one pass tells a later one something. All state between passes is in the
// IR, so that what is printed after a pass can be given to the next one in rvx-opt.
#pragma once

#include <llvm/ADT/StringRef.h>

namespace rvx::compiler {

// These are stored in program binaries, so their names and meanings never change.

/// On a function: it was compiled with -cl-opt-disable.
inline constexpr llvm::StringLiteral opt_disable_attribute = "rvx-opt-disable";
/// On a function: the local size must divide the global size. Clang sets it too, before OpenCL C 2.0.
inline constexpr llvm::StringLiteral uniform_groups_attribute = "uniform-work-group-size";
/// On a function: its blocks are in the order of the source, and its loops carry the metadata below.
inline constexpr llvm::StringLiteral source_order_attribute = "rvx-source-order";
/// On a block's terminator: the source has the start of a loop statement there, the end of one, or a label.
inline constexpr llvm::StringLiteral loop_start_metadata = "rvx.loop.start", loop_end_metadata = "rvx.loop.end",
                                     label_metadata = "rvx.label";
/// On a C++ kernel: its work-items take locks, so they must not run in lockstep. rvx-c++ sets it.
inline constexpr llvm::StringLiteral takes_locks_attribute = "rvx-takes-locks";

// Fusion.

/// On a pointer argument: nothing else points into its memory, and what the kernel leaves there is never read.
inline constexpr llvm::StringLiteral scratch_attribute = "rvx-scratch";
/// On a table or an array: it belongs to a built-in function, which is trusted to stay inside it.
inline constexpr llvm::StringLiteral library_metadata = "rvx.library";

// Work-groups.

/// On the item function: ItemFunction::grid and ItemFunction::chunk, as "x,y,z".
inline constexpr llvm::StringLiteral grid_attribute = "rvx-grid", chunk_attribute = "rvx-chunk";
/// On the item function: the kernel uses sub-group built-ins, and so may rely on each of them making progress.
inline constexpr llvm::StringLiteral sub_group_attribute = "rvx-sub-groups";
/// On the load of a pointer argument: its number, whether it is `restrict`, and whether it is scratch.
inline constexpr llvm::StringLiteral argument_metadata = "rvx.argument";
/// On a sub-group barrier: it only lets the other work-items run.
inline constexpr llvm::StringLiteral yield_metadata = "rvx.yield";
/// On the global that stands for a `local` variable: its offset in the hart's local memory.
inline constexpr llvm::StringLiteral local_offset_attribute = "rvx-local-offset";
/// On the global that stands for a `local` argument: its number, and where the argument block has its offset.
inline constexpr llvm::StringLiteral argument_index_attribute = "rvx-argument-index",
                                     argument_offset_attribute = "rvx-argument-offset";
/// On a load: where the module's list of this name has its source line, in case LLVM drops that.
inline constexpr llvm::StringLiteral line_metadata = "rvx.line";

// The vectoriser.

/// On a chunk function. Its value is `wants_loop_vectorizer` if some of its loops are left to LLVM's loop vectoriser.
inline constexpr llvm::StringLiteral lanes_attribute = "rvx-lanes", wants_loop_vectorizer = "and-loops";
/// On a function: it is a loop that was moved out of a kernel, for the lanes to call one after the other. The first
/// retries a compare-and-swap, and the second is the copy that scalarize-loop makes.
inline constexpr llvm::StringLiteral retry_loop_attribute = "rvx-retry-loop",
                                     scalarized_loop_attribute = "rvx-scalarized-loop";
/// On the branch that closes an innermost loop: a number, which is the same in every copy of the kernel.
inline constexpr llvm::StringLiteral loop_number_metadata = "rvx.loop.number";
/// On an instruction that merge-rows has copied, and on its copies: a number that they share, and the row.
inline constexpr llvm::StringLiteral row_metadata = "rvx.row";

} // namespace rvx::compiler
