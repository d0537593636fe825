#pragma once

#include "rvx/counter/timing_file.h"
#include "timing/decode.h"

namespace rvx::counter {

/// As decode(), for a word that is one of the description's instructions.
Operation decode_own(uint32_t bits, VectorState state, const OwnInstruction &instruction);

} // namespace rvx::counter
