// The CSRs that the firmware answers for when a kernel's access traps: mhartid, counters, and those of the
// configuration.
#ifndef RVX_FIRMWARE_CSRS_H
#define RVX_FIRMWARE_CSRS_H

#include <stdbool.h>
#include <stdint.h>

/// Carries `instruction` out on the trap's `registers`. Returns false unless it is an access that kernels may make.
bool emulate_csr_access(unsigned index, uint32_t instruction, uint64_t *registers);

/// Gives this hart's writable CSRs their first values, so that no context sees what another has written.
/// It may trap, and so change mepc and the fields of mstatus that a trap does.
void reset_csrs(unsigned index);

#endif
