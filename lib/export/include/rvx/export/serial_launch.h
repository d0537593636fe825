// The arguments of rvx_run_serially, a work-group function that runs all the groups of another launch.
#ifndef RVX_SERIAL_LAUNCH_H
#define RVX_SERIAL_LAUNCH_H

#include "rvx_protocol.h"

struct rvx_serial_launch {
  uint64_t function, arguments;
  struct rvx_group_context context; ///< without `local_memory`, which is the hart's
  /// Before each group, so much of the stack and of local memory gets `filler` in each word, as do the free registers.
  uint64_t stack_bytes, local_bytes, filler;
  uint64_t float_bits, vlen; ///< of the registers that the hart has; 0 for none
  uint64_t emulator;         ///< that of the function's module, or 0
};

#endif
