// What switch.S offers to C.
#ifndef RVX_FIRMWARE_SWITCH_H
#define RVX_FIRMWARE_SWITCH_H

#include <stdint.h>

/// Runs the dispatch loop, whose address must be in mepc, and returns when the hart has left it in any way.
void enter_kernel(uint64_t function, uint64_t arguments, uint64_t dispatch_hart, uint64_t counter, uint64_t groups,
                  uint64_t chunk, uint64_t first_group, uint64_t stack_top);
/// As enter_kernel, for a kernel that goes on at mepc with these 32 integer registers.
void resume_kernel(const uint64_t *registers);
void trap_vector(void);
void probe_vector(void);
void clear_integer_registers(void);
void clear_float_registers(void);
void clear_vector_registers(void);

#endif
