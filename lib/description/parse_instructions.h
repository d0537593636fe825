// The sections [[instruction]].
#pragma once

#include "rvx/description/description.h"
#include "table.h"

namespace rvx::description {

/// The device's ISA and timing must have been read.
void read_instructions(const Table &table, Device &device);

} // namespace rvx::description
