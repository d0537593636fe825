// From reset to main, in M-mode, and the trap vector.
#include "board.h"

// The bits of mstatus that turn the floating-point and vector units on.
#define MSTATUS_FS_VS 0x6600
#define FRAME_BYTES (32 * 8)
#define TRAP_STACK_BYTES 1024

  .section .text.start, "ax"
  .globl _start
_start:
  csrw mie, zero
  csrr t0, mhartid
  li t1, BOARD_HART
  bne t0, t1, halt
  lla t0, trap_stack_top
  csrw mscratch, t0
  lla t0, trap_vector
  csrw mtvec, t0
  li t0, MSTATUS_FS_VS
  csrs mstatus, t0
  lla sp, stack_top
#ifdef __riscv_flen
  csrw fcsr, zero
#endif
  call main
  call finish

  .balign 4
  .globl halt
halt:
  wfi
  j halt

  .macro registers operation
  .irp n, 1, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
  \operation x\n, 8 * \n(sp)
  .endr
  .endm

  .balign 4
trap_vector:
  csrrw sp, mscratch, sp
  addi sp, sp, -FRAME_BYTES
  registers sd
  mv a0, sp
  call handle_trap
  registers ld
  addi sp, sp, FRAME_BYTES
  csrrw sp, mscratch, sp
  mret

  .data
  .balign 16
  .skip TRAP_STACK_BYTES
trap_stack_top:

// The host interface of Spike and of many RTL test benches.
  .section .tohost, "aw"
  .globl tohost, fromhost
  .balign 64
tohost:
  .dword 0
  .size tohost, 8
  .balign 64
fromhost:
  .dword 0
  .size fromhost, 8
