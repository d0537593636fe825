// The vectoriser's analyses as text, for rvx-opt and the tests.
#pragma once

#include "rvx/compiler/types.h"

#include <llvm/Support/Error.h>

namespace llvm {
class Function;
}

namespace rvx::compiler::lanes {

class Shapes;

void print_guessed_uniformity(llvm::raw_ostream &out, llvm::Function &function);
llvm::Error print_block_order(llvm::raw_ostream &out, llvm::Function &function);
llvm::Error print_frequencies(llvm::raw_ostream &out, llvm::Function &function, const Target &target);
llvm::Error print_unit_stride_loops(llvm::raw_ostream &out, llvm::Function &function, const Target &target);
llvm::Error print_plan(llvm::raw_ostream &out, llvm::Function &function, const Size3 &local_size, const Target &target);

using ChunkPrinter = void(llvm::raw_ostream &out, const Shapes &shapes);
ChunkPrinter print_masks, print_shapes, print_forms, print_field_groups, print_barrier_steps, print_cost;

/// Runs one of those for the chunk that `parameters` give.
llvm::Error print_for_chunk(ChunkPrinter &print, llvm::raw_ostream &out, llvm::Function &function,
                            const Size3 &local_size, const Target &target, llvm::StringRef parameters);

} // namespace rvx::compiler::lanes
