// What one RISC-V instruction costs in slots and bytes. docs/profiling.md defines slots.
#pragma once

#include "encoding.h"

namespace rvx::counter {

struct Cost {
  uint64_t slots = 1, bytes_loaded = 0, bytes_stored = 0;
};

/// A masked vector access is given no bytes here, since they depend on the mask.
Cost cost_of(uint32_t instruction, VectorState state, uint64_t register_bytes);

/// Of one of the description's instructions.
Cost cost_of_own(bool has_vectors, VectorState state);

bool depends_on_vector_state(uint32_t instruction);
bool changes_vector_state(uint32_t instruction);
bool is_masked_access(uint32_t instruction);

} // namespace rvx::counter
