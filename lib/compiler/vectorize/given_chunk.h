// Analysing and emitting a chunk that a pass's parameters give, where `vectorize` would search for the best.
#pragma once

#include "vectorize/chunk.h"
#include "vectorize/vectorize.h"

#include <llvm/Support/Error.h>

namespace rvx::compiler::lanes {

/// An error unless the device has a vector unit, and the function is as simplify-control-flow leaves it.
llvm::Error check_analysable(llvm::Function &function, const Target &target);
llvm::Error check_control_flow(llvm::Function &function);

/// The chunk of parameters such as `x=8;y=2`, once the function is known to be analysable.
llvm::Expected<Chunk> given_chunk(llvm::Function &function, const Size3 &local_size, const Target &target,
                                  llvm::StringRef parameters);

/// Runs a pass that needs a chunk, for that of the parameters.
using ChunkRewrite = bool(llvm::Function &function, const Chunk &chunk, const Device &device);
llvm::Expected<bool> rewrite_for_chunk(ChunkRewrite &rewrite, llvm::Function &function, const Size3 &local_size,
                                       const Target &target, llvm::StringRef parameters);

/// The function must have been through the preparing passes. Nothing checks that its work-items may run in lockstep.
llvm::Expected<Vectorized> emit_given_chunk(llvm::Function &function, const Size3 &local_size, const Target &target,
                                            llvm::StringRef parameters);

} // namespace rvx::compiler::lanes
