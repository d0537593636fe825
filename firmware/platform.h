// All that the firmware needs of a machine beyond the RISC-V architecture. A port implements this file.
#ifndef RVX_FIRMWARE_PLATFORM_H
#define RVX_FIRMWARE_PLATFORM_H

#include <stdint.h>

/// This hart's number, counted from 0 without gaps. It is first called before there is a stack.
unsigned platform_hart_index(void);

/// The rate of the `time` CSR.
uint64_t platform_timer_hz(void);

/// Reads the timer's `mtime`. Only a port whose harts trap on the `time` CSR needs to define it.
uint64_t platform_time(void);

/// Routes the doorbell to hart 0's machine external interrupt.
void platform_open_doorbell(void);
void platform_clear_doorbell(void);

void platform_interrupt_host(void);

/// Raises and lowers a hart's machine software interrupt.
void platform_interrupt_hart(unsigned hart);
void platform_clear_interrupt(unsigned hart);

/// Raises hart 0's machine timer interrupt from `time` on.
void platform_set_timer(uint64_t time);

// A platform may leave out the rest, and they then do nothing.

/// For a host that is not coherent with the harts: writes the range's dirty lines back to memory, and drops all its
/// lines from the caches of every hart. It orders the accesses before and after it, as a fence does.
void platform_flush_cache(const void *start, uint64_t bytes);

/// Returns once this hart's DMA engine is idle. Each hart calls it at the end of its part of a launch: a kernel that
/// has faulted or was stopped has not waited for its copies, and their memory may soon be another context's.
void platform_finish_dma(void);

/// These pass a kernel's access to a described CSR on to a real one that only M-mode may use. `value` comes in with
/// what the firmware would answer.
void platform_read_csr(unsigned number, uint64_t *value);
void platform_write_csr(unsigned number, uint64_t value);

#endif
