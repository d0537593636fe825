// The keys that say what the harts are: `isa`, `abi`, `vlen` and `mmu`.
#pragma once

#include "rvx/description/description.h"
#include "table.h"

namespace rvx::description {

/// `cpu` is null for the generic core. The backend must have been read, since QEMU narrows the ISA.
void read_instruction_set(const Table &table, const Cpu *cpu, Device &device);

/// After the sizes of the memories have been read.
void read_mmu(const Table &table, Device &device);

} // namespace rvx::description
