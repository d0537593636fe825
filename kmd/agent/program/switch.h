// The functions of switch.S.
#pragma once

#include "rvx_protocol.h"

/// What a function must leave as it found it, and a kernel that is cut short does not.
struct SavedRegisters {
  uint64_t thread_pointer;
  uint64_t others[26]; ///< ra, sp, s0 to s11, and fs0 to fs11
};

extern "C" {

/// Calls `body` with the floating-point state that a kernel starts with, and restores all of `saved` afterwards.
void run_guarded(SavedRegisters *saved, void (*body)(void *), void *argument);

/// Where a signal handler sends a hart, with `saved` in a0, to make run_guarded return.
void leave_guarded(SavedRegisters *saved);

/// Calls a work-group function on the stack that ends at `stack_top`.
void call_group(const void *arguments, const rvx_group_context *context, uint64_t x, uint64_t y, uint64_t z,
                uint64_t function, uint64_t stack_top);

void clear_scalar_registers();
void clear_vector_registers();
}
