#pragma once

#include "encoding.h"

#include <cstddef>
#include <vector>

namespace rvx::counter {

struct OwnInstruction;

struct Instruction {
  uint64_t pc;
  uint32_t bits;
  uint32_t index; ///< in its block
  bool stores = false, is_scalar_load = false;
  const OwnInstruction *own = nullptr; ///< if it is one of the description's
};

/// Straight-line code as QEMU has translated it. Every `vsetvl` ends a block, so it runs under one vector state.
struct Block {
  size_t index = 0;
  std::vector<Instruction> instructions;
  bool depends_on_vector_state = false, changes_vector_state = false;
  bool is_kernel = false;          ///< it belongs neither to the firmware nor to the dispatch loop
  bool claims_work_groups = false; ///< it is where the dispatch loop asks for its next chunk
};

} // namespace rvx::counter
