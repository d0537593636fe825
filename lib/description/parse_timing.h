// The keys that say how fast a device is.
#pragma once

#include "rvx/description/description.h"
#include "table.h"

namespace rvx::description {

/// The keys `latency` and `occupancy`.
CostOverride read_cost(const Table &section, const Timing &timing);

/// The processor that `cpu` names; null without that key, and for the generic core.
const Cpu *read_cpu(const Table &table);

/// Starts from the figures of `cpu`, and replaces those that have a key.
void read_timing(const Table &table, const Cpu *cpu, Device &device);

} // namespace rvx::description
