// What the program needs of the machine. These are QEMU's `virt`; change them for yours and run build.sh.
#ifndef BOARD_H
#define BOARD_H

// The hart that runs the launch. The others wait.
#define BOARD_HART 0

#ifndef __ASSEMBLER__
#include <stdint.h>

// A 16550 UART. After a trap in here, nothing more is printed, and the program goes on.
static inline void board_put(char letter) {
  volatile uint8_t *const uart = (volatile uint8_t *)0x10000000;
  enum { LINE_STATUS = 5, TRANSMITTER_EMPTY = 0x20, MOST_POLLS = 100000 };
  for (int polls = 0; !(uart[LINE_STATUS] & TRANSMITTER_EMPTY); ++polls)
    if (polls == MOST_POLLS) // some buses read as zero where there is no device
      __builtin_trap();
  uart[0] = letter;
}

// The test device, which ends QEMU with this exit status. If it returns, the hart waits in `wfi`.
static inline void board_finish(unsigned status) {
  enum { PASS = 0x5555, FAIL = 0x3333 };
  *(volatile uint32_t *)0x100000 = status == 0 ? PASS : status << 16 | FAIL;
}

#endif
#endif
