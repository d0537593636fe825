// Ending the running launch early, after a trap or at the host's request.
#ifndef RVX_FIRMWARE_STOP_H
#define RVX_FIRMWARE_STOP_H

#include "state.h"

/// Makes every hart leave the kernel.
void stop_launch(void);

/// Notes that this hart left the kernel early. If it is the first to do so, this sets the launch's outcome, clears the
/// trap record and returns true; the caller may then fill in the record.
bool claim_trap_record(unsigned index, enum rvx_outcome outcome);

#endif
