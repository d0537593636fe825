#pragma once

#include "timing/decode.h"

namespace rvx::counter {

/// Fills in all of `operation` but its cost, and returns the instruction's class. One that we do not know is an integer
/// instruction.
description::InstructionClass decode_scalar(Fields instruction, Operation &operation);

} // namespace rvx::counter
