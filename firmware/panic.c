// A trap in the firmware itself. The trap vector of switch.S comes here.
#include "mailbox.h"
#include "state.h"

extern const char image_start[] __attribute__((visibility("hidden"))); // in firmware.ld

__attribute__((aligned(4))) static _Noreturn void halt(void) {
  for (;;)
    wait_for_interrupt();
}

/// Tells the host, and stops this hart for good. It uses no atomic, since memory without atomics may be the cause.
_Noreturn void panic(void) {
  CSR_WRITE(mie, 0);
  CSR_WRITE(mtvec, halt); // the doorbell may be what trapped
  allow_another_trap();
  if (LOAD(control.panic.pc) == 0) {
    control.panic.mcause = CSR_READ(mcause);
    control.panic.mtval = CSR_READ(mtval);
    control.panic.image_start = (uint64_t)image_start;
    fence_release();
    STORE(control.panic.pc, CSR_READ(mepc) | 1);
  }
  publish_status();
  fence();
  platform_interrupt_host();
  halt();
}
