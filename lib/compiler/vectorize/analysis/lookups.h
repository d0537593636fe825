// Loads at irregular addresses that all lie close together, so that one contiguous load can serve all lanes.
#pragma once

#include "vectorize/analysis/machine_ops.h"
#include "vectorize/analysis/operations.h"

namespace rvx::compiler::lanes {

/// A load of `base[i / factor]`, where `i` rises by one from lane to lane.
struct Repetition {
  llvm::Value *dividend;
  unsigned factor; ///< a power of two
  MachineOps ops;
};

/// A load of `base[i]`, where `i` is known to be less than a few `entries`.
struct SmallTable {
  unsigned entries;
  unsigned lanes_at_once; ///< that one `vrgather` serves
  MachineOps ops;
};

/// In both, `base` is the root and the uniform terms of the address, and the index is its only varying term. Each is
/// empty unless it is faster on the device than an indexed load.
std::optional<Repetition> as_repetition(const llvm::LoadInst &load, const Shapes &shapes);
std::optional<SmallTable> as_small_table(const llvm::LoadInst &load, const Shapes &shapes);

} // namespace rvx::compiler::lanes
