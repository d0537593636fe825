// Many cores trap on `time`, and some on `cycle` and `instret` too. The firmware answers for those.
#ifndef RVX_FIRMWARE_COUNTERS_H
#define RVX_FIRMWARE_COUNTERS_H

#include <stdbool.h>
#include <stdint.h>

/// Returns false for the number of any other CSR.
bool read_counter(uint64_t number, uint64_t *value);

#endif
