// The keys for memory that the hardware has at fixed addresses, and for a card.
#pragma once

#include "rvx/description/description.h"
#include "table.h"

namespace rvx::description {

/// The device's backend and sizes must have been read.
void read_memory_system(const Table &table, Device &device);

} // namespace rvx::description
